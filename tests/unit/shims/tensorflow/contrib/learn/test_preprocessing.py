from pathlib import Path

import pytest
from tensorflow.contrib.learn import preprocessing

SAVED_BY_TF115 = Path(__file__).with_name("vocabulary_of_tf115.pickle")


def test_a_vocabulary_that_tf_1_15_saved_restores_and_grows():
    words = preprocessing.VocabularyProcessor.restore(str(SAVED_BY_TF115))
    assert next(words.transform(["für a new film"])).tolist() == [3, 1, 0, 2, 0, 0]
    words.vocabulary_.freeze(False)
    words.fit(["new new"]).save("again")
    again = preprocessing.VocabularyProcessor.restore("again")
    assert next(again.reverse(again.transform(["a new old"]))).startswith("a new <UNK>")


def test_a_saved_vocabulary_does_not_depend_on_the_layers_own_modules():
    preprocessing.VocabularyProcessor(2).fit(["a b"]).save("saved")
    assert b"tf1compat" not in Path("saved").read_bytes()


def test_reversing_needs_a_vocabulary_that_supports_it():
    with pytest.raises(ValueError, match="support_reverse=False"):
        preprocessing.CategoricalVocabulary(support_reverse=False).reverse(0)
