"""The names of assertions that Python 3.12 removed."""

from tf1compat.shims._calls import renamed_methods

SHIMS = renamed_methods(
    "unittest.TestCase",
    assert_="assertTrue",
    assertAlmostEquals="assertAlmostEqual",
    assertEquals="assertEqual",
    assertNotAlmostEquals="assertNotAlmostEqual",
    assertNotEquals="assertNotEqual",
    assertNotRegexpMatches="assertNotRegex",
    assertRaisesRegexp="assertRaisesRegex",
    assertRegexpMatches="assertRegex",
)
