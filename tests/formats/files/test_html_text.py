from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.formats.files.html_text import plain_text


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ('<p style="font: 1em"><span class=a>One</span></p><P>two</P>', "One\ntwo"),
        ("CO<sub>2</sub> and <mml:mi>x</mml:mi>", "CO2 and x"),
        ("<jats:title>Aims</jats:title><jats:p>Ships</jats:p>", "Aims\nShips"),
        ("Caf&eacute;&nbsp;&amp; bar &#8211; AT&T", "Café & bar – AT&T"),
        ("One<br>two<br/>three.<p>Four", "One\ntwo\nthree.\nFour"),
        ("<i>a</i> if a<b and c>d, p<0.05", "a if a<b and c>d, p<0.05"),
        ("<style>p {color: red}</style><!-- <w:Word/> -->Text<script>go()</script>", "Text"),
        ("&lt;p&gt;Caf&amp;eacute;&lt;/p&gt;", "Café"),
    ],
)
def test_only_the_words_count(markup, words):
    assert plain_text(markup) == words


@pytest.mark.parametrize(
    "text",
    [
        "p<0.05  and n>3",
        "if a<b and c>d",
        "x<y, <li@example.org>, <https://example.org/?a=1&copy=2>",
        "The <table> element, List<T>, and a mean <p> of 3",
        "<<Der>> Bär, R&D; Q&A",
    ],
)
def test_plain_text_stays(text):
    assert plain_text(text) is text


@given(st.text("ac<>& ", max_size=20))
def test_escaped_text_comes_back(text):
    assert plain_text(f"<p>{escape(text)}</p>") == " ".join(text.split())


def test_records_lose_their_markup_and_text_files_keep_it(files):
    assert files.documents("a.csv", "title\n<i>Homo</i> erectus\n")[0].title == "Homo erectus"
    assert files.documents("a.txt", "Write <b>so</b>.")[0].text == "Write <b>so</b>."
