import pytest
import tensorflow as tf

from tf1compat._runtime.errors import lines


def advice(contents, number, defaults=([0], [""], [0.0]), **options):
    head = contents.encode().split(b"\n") if isinstance(contents, str) else contents.split(b"\n")
    parser = tf.decode_csv("", list(defaults), **options)[0].op
    return lines.advice(head[number - 1], number, head, parser)


@pytest.mark.parametrize(
    ("contents", "number", "count"),
    [
        ("id,name,price\n1,a,2", 1, 1),
        ("\ufeffid,name,price\n1,a,2", 1, 1),
        ("Sales 2017\n\nid,name,price\n1,a,2", 2, 3),
        ("Sales,,\n,,\nid,name,price\n1,a,2", 3, 3),
        ("sep=,\nid,name,price\n1,a,2", 2, 2),
        ("# made by a, b, c and d\n1,a,2", 1, 1),
        ("id,name,price\nno.,text,EUR\n1,a,n/a", 2, 2),
    ],
)
def test_counts_the_lines_above_the_data(contents, number, count):
    assert f"skip_header_lines={count} " in advice(contents, number)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1,a,n/a", "na_value='n/a'"),
        ("NULL,a,#N/A", "Field 0 holds 'NULL'"),
        ("1.0,a,2", "make the default a float"),
        ("3000000000,a,2", "beyond int32"),
        ('1,a,"1,250.5"', "no thousands separator"),
        ("1,a,$2", "no currency or percent sign"),
        ("1,a,2 kg", "'2 kg', where other lines have a number"),
        ("TRUE,a,FALSE", "'TRUE', where other lines have a number"),
        ("1,a,2,", "select_cols=list(range(3))"),
        ("1,a,b,2", "fields is 4, and decode_csv expects 3"),
        ("1;a;2,5", "field_delim=';'"),
        ("1\ta\t2", "field_delim='\\t'"),
        ('1,"a', "runs over the end"),
        ('1, "a",2', "does not enclose"),
        ('1,5" nail,2', "does not enclose"),
        ("\ufeff1,a,2", "byte order mark"),
        ("1,a,2\r2,b,3", "carriage return"),
        (" ", "blank"),
    ],
)
@pytest.mark.parametrize("header", ["", "id,name,price\n"])
def test_a_fault_in_the_first_row_is_not_blamed_on_a_header(header, line, expected):
    found = advice(f"{header}{line}\n7,z,8", 1 + bool(header))
    assert expected in found
    assert "skip_header_lines" not in found


def test_a_header_with_another_separator_is_blamed_on_that():
    assert "field_delim=';'" in advice("id;name;price\n1;a;2", 1)


def test_decimal_commas_do_not_hide_another_separator():
    assert "field_delim=';'" in advice("id;price\n1;2,5\n", 2, [[0], [0.0]])


def test_a_missing_value_at_the_top_of_a_single_column_is_no_title():
    assert "na_value='n/a'" in advice("n/a\n1", 1, [[0.0]])
    assert "skip_header_lines=1" in advice("price\n1", 1, [[0.0]])


def test_a_column_of_text_that_is_read_as_numbers():
    assert "string default" in advice("1,a,red\n2,b,blue", 1)


def test_a_repeated_header():
    assert "repeats the header" in advice("id,name,price\n1,a,2\nid,name,price", 3)


def test_an_empty_field_with_no_default():
    assert "Field 1 is empty" in advice("1,", 1, [[0], tf.constant([], tf.int32)])


def test_only_selected_columns_count():
    assert "Field 2 holds 'x'" in advice("?,1,x,?", 1, [[0], [0]], select_cols=[1, 2])


def test_utf_16():
    assert "UTF-16" in advice("1,a,2\n".encode("utf-16"), 1)
