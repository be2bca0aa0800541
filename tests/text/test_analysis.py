import numpy as np
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.text import tokenizer as tokenizer_module
from mltc_toolkit.text.analyzers import Analyzer, Snowball
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.text.tokenizer import Tokenizer, hashes

PLAIN = Settings(options={"shared/analysis": {"analyzer": "plain"}})
sentences = st.lists(st.sampled_from(["a", "b", "c", "dd"]), max_size=8).map(" ".join)


@given(st.lists(st.text(max_size=30) | st.text("aAIΣ.-+\n \xad茶ช"), max_size=4))
def test_tokens_are_the_hashes_of_the_analyzers_terms(texts):
    tokenizer = Tokenizer(Settings())
    tokens, analyzer = tokenizer(texts), tokenizer.analyzer
    for at, text in enumerate(texts):
        expected = hashes(map(analyzer.term, analyzer.words(text)))
        assert (
            tokens.terms[tokens.offsets[at] : tokens.offsets[at + 1]].tolist() == expected.tolist()
        )


def test_an_analyzer_may_drop_words_and_keep_spaces_in_them():
    class Commas(Analyzer):
        def words(self, text):
            return text.split(",")

        def term(self, word):
            return "" if word == "the" else word

    tokenizer = Tokenizer(Settings())
    tokenizer._lexicons["en"].analyzer = Commas()
    tokens = tokenizer(["the,state aid,the", "the", "fish"])
    assert tokens.terms.tolist() == hashes(["state aid", "fish"]).tolist()
    assert tokens.offsets.tolist() == [0, 1, 1, 2]
    assert tokenizer.words("the,state aid") == ["state aid"]


def test_forgetting_words_changes_no_token(monkeypatch):
    texts = [f"word{at} shared running{at % 7}" for at in range(2000)]
    expected = Tokenizer(Settings())(texts)
    monkeypatch.setattr(tokenizer_module, "_REMEMBERED", 10)
    tokenizer = Tokenizer(Settings())
    parts = [tokenizer(texts[start : start + 100]).terms for start in range(0, 2000, 100)]
    assert np.array_equal(np.concatenate(parts), expected.terms)


@pytest.mark.parametrize(
    ("language", "word", "stem"),
    [("en", "fisheries", "fisheri"), ("fi", "taloissa", "talo"), ("de-AT", "häuser", "haus"),
     ("nb", "bilene", "bil"), ("sw", "vitabu", "vitabu")],
)  # fmt: skip
def test_stems_follow_the_language(language, word, stem):
    assert Snowball.create(Settings(language=language)).term(word) == stem


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_snowball_language_is_used(language):
    words = ["nationalisations", "книгами", "kirjoissa", "الكتابات"]
    analyzer = Snowball.create(Settings(language=language))
    assert list(map(analyzer.term, words)) == Stemmer.Stemmer(language).stemWords(words)


@given(st.lists(sentences, min_size=1, max_size=6).filter(any), st.booleans())
def test_vectors_equal_scikit_learns(texts, bigrams):
    field = TermCounts(bigrams=bigrams).extended(Tokenizer(PLAIN)(texts))
    ours = field.weigh(field.counts).toarray()
    peer = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True, ngram_range=(1, 1 + bigrams))
    theirs = peer.fit_transform(texts).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_a_growing_vocabulary_keeps_its_columns():
    tokenizer = Tokenizer(PLAIN)
    first = TermCounts().extended(tokenizer(["b a b"]))
    many = " ".join(f"w{at}" for at in range(5000))
    second = first.extended(tokenizer([many, "a"]))
    assert second.counts.shape == (3, 5002)
    assert second.counts[:, :2].toarray().tolist() == [[2, 1], [0, 0], [0, 1]]
    assert len(first.vocabulary) == 2


@given(st.lists(sentences, min_size=1, max_size=4, unique=True), st.lists(sentences, max_size=4))
def test_phrases_are_found_as_by_brute_force(phrases, texts):
    tokenizer = Tokenizer(PLAIN)
    finder = PhraseFinder.build(tokenizer(phrases), np.arange(len(phrases)), len(phrases))
    counts, firsts = (found.toarray() for found in finder.find(tokenizer(texts)))
    for row, words in enumerate(map(str.split, texts)):
        for owner, phrase in enumerate(map(str.split, phrases)):
            places = [
                at for at in range(len(words)) if phrase and words[at : at + len(phrase)] == phrase
            ]
            assert counts[row, owner] == len(places)
            assert firsts[row, owner] == (1 / (1 + places[0]) if places else 0)
