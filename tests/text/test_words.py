import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.text import words as words_module
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.word_rules import WordRules

split_words = WordRules().words
awkward = st.text("aAIéΣ1.-+#'·\r\n \xad\u200d\u0301\0茶のชм철도", max_size=24)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fish-farms, 2004/17/EC", "fish farms 2004 17 ec"),
        ("L’Accord « ÉTÉ »\u00a0x", "l accord été x"),
        ("Cafe\u0301 ﬁn ＡＢ", "café fin ab"),
        ("Ver\u00adkehr İstanbul ΟΔΟΣ", "verkehr istanbul οδος"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("a\0b\ud800c", "a b c"),
        # Punctuation that is part of a word, and the same signs where they are not.
        ("The U.K.'s and U.S.A, a Ph.D., z.B. É.U. Ｕ．Ｋ．", "the uk s and usa a phd zb éu uk"),
        ("J.S.Bach ends.Next co.uk Art.5 1.a 3.14", "js bach ends next co uk art 5 1 a 3 14"),
        ("C, C++11, C# and F♯; 1++ a+b ab#", "c c++ 11 c# and f# 1 a b ab"),
        ("м'ясо мʼясо צה\"ל col·lecció coŀlecció a·b", "мясо мясо צהל collecció collecció a b"),
        # Words that are broken across lines, and hyphens that break none.
        ("The fer\u00ad\nries fer\u00ad ries fer\ufffe\r\nries", "the ferries ferries ferries"),
        ("fer-\nries fer- \r\n  ries FER\u2010\nRIES", "ferries ferries ferries"),
        ("EU-\nStaaten Nord-\nAmerika 1990-\n1995", "eu staaten nord amerika 1990 1995"),
        ("in- and out-\n\nput end\u00ad", "in and out put end"),
        # What cannot be seen, or is written only at times.
        ("fer\u200eries \u202bfer\u034fries\u202c \u2764\ufe0f a\u200bb", "ferries ferries a b"),
        ("שָׁלוֹם בֵּית־סֵפֶר 葛\U000e0100城", "שלום בית ספר 葛 葛城 城"),
        # Scripts without spaces.
        ("EU漁業政策。法", "eu 漁 漁業 業 業政 政 政策 策 法"),
        ("漁\n業 ｶﾞｽ", "漁 漁業 業 ガ ガス ス"),
        ("ประมง", "ปร ประ ระ ระม ะม ะมง มง"),
        ("EU의 철도에서\n책 철\u200e도", "eu 의 철 철도 도에 에서 책 철 철도"),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split()


@pytest.mark.parametrize("text", ["ışık için", "Işık İçin", "IŞIK İÇİN", "IŞIK I\u0307ÇI\u0307N"])
def test_turkish_words_are_the_same_in_any_case(text):
    tokenizer = Tokenizer(Settings(language="tr,en"))
    assert tokenizer.words(text) == ["ışık", "için"]
    assert tokenizer.words("IS is", "tr") == ["ıs", "is"]
    assert tokenizer.words("IS is", "en") == ["is", "is"]


@pytest.mark.parametrize(
    ("language", "cases"), [("de", ["Straße", "STRASSE"]), ("el", ["οδός", "ΟΔΟΣ", "Οδός"])]
)
def test_capitals_that_lose_something_still_give_the_same_term(language, cases):
    assert len(set(Tokenizer(Settings(language=language))(cases).terms)) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [("茶", "他喜欢喝茶。"), ("漁業政策", "欧州の漁業政策について"), ("ชา", "เขาชอบดื่มชาร้อน")],
)
def test_a_name_of_any_length_is_found_in_a_script_without_spaces(name, text):
    tokenizer = Tokenizer(Settings(language="zh"))
    finder = PhraseFinder.build(tokenizer([name]), np.arange(1), 1)
    counts, _ = finder.find(tokenizer([text, text.replace(name[-1], "")]))
    assert counts.toarray().tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("language", "name", "text", "is_found"),
    [
        ("ko", "공원", "공원에서는 자전거를 탄다", True),
        ("ko", "박물관", "새 박물관이 문을 열었다", True),
        ("ko", "쌀", "쌀을 수입한다", True),
        ("ko", "도로", "그 정도로 충분하다", False),
        ("ko", "물", "동물을 보호한다", False),
        ("vi", "Văn hóa", "di sản VĂN HOÁ", True),
        ("vi", "Sức khoẻ", "chăm sóc sức khỏe", True),
        ("vi", "Ma túy", "phòng chống ma tuý", True),
        ("vi", "Kỹ thuật", "trường kĩ thuật", True),
        ("vi", "Hóa", "hoa họa hòa", False),
        ("vi", "Tay", "tai", False),
    ],
)
def test_a_name_is_found_with_a_particle_or_in_another_spelling(language, name, text, is_found):
    tokenizer = Tokenizer(Settings(language=language))
    finder = PhraseFinder.build(tokenizer([name]), np.arange(1), 1)
    counts, _ = finder.find(tokenizer([text]))
    assert counts.sum() == is_found


@pytest.mark.parametrize(
    ("version", "words"),
    [(1, "공원에서 hóa kỹ u k"), (2, "공원에서 hóa kỹ uk"), (3, "공 공원 원에 에서 hoá kĩ uk")],
)
def test_a_model_keeps_the_rules_that_it_was_fitted_by(version, words):
    settings = Settings(language="vi", options={"shared/analysis": {"word_rules": version}})
    assert Tokenizer(settings).words("공원에서 hóa kỹ U.K.") == words.split()


@given(st.text("aÄéｱ한がß \u0301\u0323.", max_size=10))
def test_composed_and_decomposed_text_have_the_same_words(text):
    forms = [split_words(unicodedata.normalize(form, text)) for form in ("NFC", "NFD")]
    assert forms[0] == forms[1]


def test_words_know_where_they_stand():
    text = "😀 The U.K. fer-\nries"
    assert [text[start:end] for _, (start, end) in WordRules().located(text)] == [
        "The",
        "U.K",
        "fer-\nries",
    ]


@given(st.lists(awkward, max_size=6))
def test_a_texts_tokens_depend_on_no_other_text(texts):
    alone = [Tokenizer(Settings())([text]).terms.tolist() for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words_module, "_CHUNK", 30)
        tokens = Tokenizer(Settings())(texts)
    together = np.split(tokens.terms, tokens.offsets[1:])[:-1]
    assert [terms.tolist() for terms in together] == alone
