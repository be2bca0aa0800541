"""The review desk in Chromium."""

import json
import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

#: These keep Chromium from calling its makers.
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
BROWSER_STORAGE = Path(__file__).parent.parent / "compatibility/browser-storage.json"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("MLTC_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("put chromium on PATH, or name it in MLTC_CHROMIUM, to run the browser tests")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens the page with storage of its own. A script error or an outside request is a failure."""
    faults = []

    def open_page(url, name=None, stored=None, device=DESKTOP, **more):
        origin = re.match("http://[^/]+", url)[0]
        stored = (stored or {}) | ({"mltc-toolkit:reviewer": json.dumps(name)} if name else {})
        items = [{"name": key, "value": value} for key, value in stored.items()]
        state = {"cookies": [], "origins": [{"origin": origin, "localStorage": items}]}
        context = browser.new_context(storage_state=state if items else None, **device, **more)
        page = contexts.enter_context(context).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        page.on("request", lambda sent: origin in sent.url or faults.append(sent.url))
        page.goto(url)
        expect(page.locator(".view:visible")).to_have_count(1)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert faults == []


@pytest.fixture
def page(visit, url):
    return visit(url, "Ana")


def check_screen(page):
    assert [fault["id"] for fault in Axe().run(page).response["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def paste(page, text, title=""):
    page.locator("#paste").get_by_label("Title").fill(title)
    page.locator("#paste").get_by_label("Text", exact=True).fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#record")).to_be_visible()


def tab_to(page, name, key="Tab"):
    for _ in range(60):
        if page.evaluate("document.activeElement.textContent") == name:
            return
        page.keyboard.press(key)
    pytest.fail(f"{name} cannot be reached by keyboard")


def expect_record(page, title):
    expect(page.locator("#record:not([inert]) #document-title")).to_have_text(title)


def expect_saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def names(page, selector=".label"):
    return page.locator(f"{selector} .summary .name").all_inner_texts()


def drop(page, name, content):
    """`content` is the bytes, or how many."""
    files = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, content if isinstance(content, int) else list(content)],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})


def test_two_reviewers_work_through_a_batch_and_the_model_learns(
    visit, own_server, examples, new_documents, cli, tmp_path
):
    """Ana has only a keyboard, and Ben a phone. The server is restarted under them."""
    titles = [document["title"] for document in new_documents]
    with own_server() as server:
        ana = visit(server.url)
        with ana.expect_file_chooser() as chooser:
            tab_to(ana, "Upload records", "Shift+Tab")
            ana.keyboard.press("Enter")
        chooser.value.set_files(examples / "new-documents.jsonl")
        expect(ana.locator("#start")).to_be_focused()
        ana.keyboard.press("Enter")
        expect(ana.get_by_label("Your name")).to_be_focused()
        check_screen(ana)
        ana.keyboard.type("Ana\n")
        expect_record(ana, titles[0])

        ben = visit(server.url, "Ben", device=PHONE, color_scheme="dark")
        review = ben.get_by_role("button", name="Review new-documents.jsonl")
        expect(review).to_be_visible()
        check_screen(ben)
        review.tap()
        expect_record(ben, titles[1])
        ben.get_by_role("button", name="Accept Ferries").tap()
        ben.get_by_role("button", name="Reject Tourism").tap()
        expect_saved(ben)
        ferry_address = ben.url

        server.stop()
        rejected = names(ana)[:3]
        ana.keyboard.type("rrr")
        expect(ana.locator("#saving")).to_have_text("Not saved yet")
        expect(ana.locator("#error")).to_contain_text("does not answer")
        server.start()
        expect_saved(ana)
        expect(ana.locator("#error")).to_be_hidden()
        ana.keyboard.type("/beekeepers\n")
        expect(ana.locator("#accepted li")).to_have_text(["Beekeeping"])
        ana.keyboard.press("n")
        expect_record(ana, titles[2])
        ben.get_by_role("button", name="Finish").tap()
        expect_record(ben, titles[3])

        ana.goto(ferry_address)
        expect_record(ana, titles[1])
        for _ in range(names(ana).index("Tourism")):
            ana.keyboard.press("ArrowDown")
        ana.keyboard.press("a")
        expect(ana.locator('[data-outcome="conflict"]')).to_contain_text("Ben rejected")
        expect_saved(ana)
        check_screen(ana)
        ben.locator("#back").tap()
        expect(ben.locator("#figures")).to_contain_text("2 of 5 finished1 conflict")
        check_screen(ben)
        ben.get_by_role("link", name=titles[1]).tap()
        expect_record(ben, titles[1])
        settle = ben.get_by_role("button", name="Settle as rejected")
        box = settle.bounding_box()
        assert box["y"] + box["height"] <= ben.locator(".record-foot").bounding_box()["y"]
        ben.locator(".selected .summary").tap()
        check_screen(ben)
        settle.tap()
        expect(ben.locator(".history")).to_contain_text("overruled by Ben")
        expect(ana.locator('[data-outcome="conflict"]')).to_have_count(0)

        tab_to(ana, "Download", "Shift+Tab")
        ana.keyboard.press("Enter")
        expect(ana.locator("#download")).to_be_visible()
        check_screen(ana)
        with ana.expect_download() as started:
            ana.keyboard.press("Enter")
        started.value.save_as(reviewed := tmp_path / started.value.suggested_filename)

    first, second = map(json.loads, reviewed.read_text(encoding="utf-8").splitlines())
    assert reviewed.name == "new-documents-reviewed.jsonl"
    assert (first["labels"], len(first["rejected"])) == (["beekeeping"], 3)
    assert second == {**new_documents[1], "labels": ["ferries"], "rejected": ["tourism"]}
    assert "2 added, 0 replaced" in cli("update", "news", reviewed, "--strict").err
    again = cli("predict", "news", examples / "new-documents.jsonl").out.splitlines()
    assigned = [{label["name"] for label in json.loads(line)["labels"]} for line in again]
    assert not assigned[0] & set(rejected)
    assert "Ferries" in assigned[1]
    assert "Tourism" not in assigned[1]


def test_verdicts_outlast_a_reload_another_tab_and_another_address(page, visit, new_documents):
    paste(page, new_documents[1]["text"])
    best = page.locator(".label").first
    for shown in ("Ferries", "Recommended", "Transport ›", "%"):
        expect(best).to_contain_text(shown)
    marks = " ".join(page.locator("#document mark").all_inner_texts()).lower()
    words = " ".join(page.locator("#reasons .words li").all_inner_texts()).split()
    assert words
    assert all(word in marks for word in words)
    recommended = names(page, ".decided")
    page.keyboard.press("r")
    page.reload()
    expect(best).to_have_attribute("data-outcome", "reject")

    other = visit(page.url.replace("127.0.0.1", "localhost"), "Ana")
    other.keyboard.type("/beekeep\n")
    expect(page.locator("#accepted li")).to_have_text(["Beekeeping"])
    page.keyboard.press("n")
    expect(page.locator("#paste textarea")).to_be_focused()
    paste(page, new_documents[1]["text"])
    page.keyboard.press("Shift+A")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".label")).not_to_have_count(11)
    assert set(page.locator("#accepted li").all_inner_texts()) == {*recommended[1:], "Beekeeping"}
    expect(best).to_have_attribute("data-outcome", "reject")


def test_the_keys_act_on_the_selected_label_wherever_the_focus_is(page, new_documents):
    paste(page, new_documents[0]["text"])
    shown, accepted = names(page), page.locator("#accepted li")
    page.locator(".verdict.accept").nth(2).click()
    assert names(page, ".selected") == [shown[2]]
    page.keyboard.press("a")
    expect(accepted).to_have_count(0)
    page.mouse.click(3, 400)
    page.keyboard.press("a")
    page.get_by_role("button", name="Download").click()
    with page.expect_download():
        page.get_by_role("button", name="Save file").click()
    expect(page.locator("#download")).to_be_hidden()
    page.keyboard.press("a")
    for _ in range(3):
        page.keyboard.press("Tab")
    assert names(page, ".selected") == [shown[5]]
    page.keyboard.press("a")
    expect(accepted).to_have_text([shown[2], shown[3], shown[5]])


def test_a_correction_and_a_new_document_are_separate_acts(page):
    boilerplate = "The council, having heard the committee and the clerk, resolves to fund the"

    def edit(text, button):
        page.get_by_role("button", name="Edit text").click()
        page.locator("#editing textarea").fill(text)
        page.get_by_role("button", name=button).click()
        expect(page.locator("#record:not([inert]) #document-text")).to_have_text(text)

    paste(page, f"{boilerplate} fery.")
    page.keyboard.type("/ferries\n")
    expect_saved(page)
    edit(f"{boilerplate} ferry.", "Save as a correction")
    expect(page.locator("#accepted li")).to_have_text(["Ferries"])
    edit(f"{boilerplate} library.", "Review as a new document")
    expect(page.locator("#accepted li")).to_have_count(0)
    page.go_back()
    expect(page.locator("#accepted li")).to_have_text(["Ferries"])
    page.get_by_role("button", name="Edit text").click()
    check_screen(page)


def test_a_double_click_removes_one_record_which_can_be_restored(page):
    drop(page, "three.csv", b"id,text\na,The ferry\nb,The bus\nc,The bridge\n")
    page.get_by_role("button", name="Remove The ferry").dblclick(delay=100)
    expect(page.locator('.count[data-state="removed"]')).to_have_text("1")
    expect(page.locator("#records .name")).to_have_text(["The ferry", "The bus", "The bridge"])
    page.get_by_role("button", name="Restore The ferry").click()
    expect(page.locator('.count[data-state="open"]')).to_have_text("3")
    page.get_by_role("button", name="Remove this batch").click()
    page.get_by_role("button", name="Restore it").click()
    expect(page.locator("#start")).to_be_visible()


def test_the_list_keeps_its_page_and_a_long_text_is_read_by_keyboard(page):
    lines = (f"n{n},Notice {n},{'The ferry sails at noon. ' * 200}\n" for n in range(52))
    notices = {
        "name": "n.csv",
        "mimeType": "",
        "buffer": f"id,title,text\n{''.join(lines)}".encode(),
    }
    page.set_input_files("#batch-file", notices)
    page.get_by_role("radio", name="Open").check()
    page.get_by_role("button", name="Later").click()
    expect(page.get_by_role("link", name="Notice 50")).to_be_focused()
    page.keyboard.press("Enter")
    expect_record(page, "Notice 50")
    text = page.locator("#document")
    height = text.bounding_box()["height"]
    page.keyboard.press("t")
    assert text.bounding_box()["height"] > 1.5 * height
    page.keyboard.press("PageDown")
    assert text.evaluate("pane => pane.scrollTop") > height
    expect(page.locator("#finish")).to_have_text("Finish without labels")
    page.keyboard.press("a")
    expect(page.locator("#finish")).to_have_text("Finish")
    page.locator("#back").click()
    expect(page.locator("#batch:not([inert]) #page")).to_have_text("51–52 of 52")
    expect(page.get_by_role("radio", name="Open")).to_be_checked()


def test_a_text_file_leaves_the_title_and_the_year_and_a_bad_one_is_refused(page):
    form = page.locator("#paste")
    form.get_by_label("Title").fill("Notice")
    form.get_by_label("Date").fill("2019")
    refused = {
        "old.txt": ("Å ferry".encode("cp1252"), "old.txt is not plain text"),
        "big.txt": (12_000_000, "big.txt is larger than the limit of 2 MB"),
        "big.pdf": (12_000_000, "big.pdf is larger than the limit of 3 MB"),
        "bad.jsonl": (b'{"text": "a"}\n{"text', "bad.jsonl, line 2"),
    }
    for name, (content, message) in refused.items():
        drop(page, name, content)
        expect(page.locator("#error")).to_contain_text(message)
    for encoding in ("utf-8-sig", "utf-16"):
        drop(page, "note.txt", f"The ferry to Å, {encoding}".encode(encoding))
        expect(form.locator("textarea")).to_have_value(f"The ferry to Å, {encoding}")
    page.reload()
    form.get_by_role("button", name="Suggest labels").click()
    expect_record(page, "Notice")
    expect(page.locator("#document-origin")).to_have_text("2019")


def test_a_failed_search_accepts_nothing_and_a_slow_one_says_so(page):
    paste(page, "The ferry has a new timetable.")
    search, held = page.get_by_role("combobox", name="Search"), []
    search.fill("bridge")
    expect(page.locator("#matches li").first).to_contain_text("Bridges")
    page.route("**/labels?*", lambda route: held.append(route))
    search.fill("bus")
    search.press("Enter")
    expect(page.locator("#slow")).to_be_visible()
    held[0].abort()
    expect(page.locator("#error")).to_contain_text("does not answer")
    search.press("Enter")
    expect(page.locator("#error")).to_be_hidden()
    expect(page.locator("#slow")).to_be_hidden()
    expect(page.locator("#accepted li")).to_have_count(0)


def test_on_a_phone_a_tapped_label_stays_in_view(visit, url, new_documents):
    page = visit(url, "Ben", device=PHONE)
    paste(page, new_documents[2]["text"] * 4)
    for place in [*range(8), 6, 3, 0]:
        page.locator(".summary").nth(place).tap()
        expect(page.locator(".label").nth(place).locator("#reasons")).to_be_visible()
        boxes = (
            page.locator(part).bounding_box()
            for part in ("#document", ".selected .line", ".record-foot")
        )
        text, line, foot = boxes
        assert text["y"] + text["height"] <= line["y"] <= foot["y"] - line["height"]
    is_cut = "list => list.scrollWidth > list.clientWidth || list.scrollHeight > list.clientHeight"
    assert not page.locator("#reasons").evaluate(is_cut)


def test_markup_stays_text_and_labels_come_in_the_readers_language(visit, url, markup):
    narrow = {"viewport": {"width": 320, "height": 640}}
    page = visit(f"{url}?project=odd", markup, device=narrow, locale="sv-SE")
    text = f"🧊🧊 𝒳 İ {markup} JÄÄ! metsä {'x' * 200}"
    paste(page, text, markup)
    assert page.locator("#document-text").text_content() == text
    assert "Skog" in names(page)
    page.get_by_label("Language of the labels").select_option("fi")
    expect(page.get_by_role("button", name="Accept Metsä")).to_be_visible()
    page.get_by_role("button", name="Accept Jää").click()
    page.locator(".summary", has_text="Jää").first.click()
    assert "JÄÄ" in page.locator("#document-text mark").all_text_contents()
    expect(page.locator("#accepted li")).to_have_text([f"Jää {markup}"])
    expect(page.locator(".history")).to_contain_text(f"{markup} accepted it")
    expect(page.locator(".selected .score")).not_to_contain_text("%")
    page.get_by_role("combobox", name="Search").fill("onerror")
    expect(page.locator("#matches li")).to_have_count(3)
    check_screen(page)
    page.locator("#back").click()
    expect(page.locator("#records .name")).to_have_text([markup])
    expect(page.locator("main img, main b, nav b")).to_have_count(0)


def test_the_releases_browser_reviews_move_to_the_server_whole(visit, url, api):
    stored = json.loads(BROWSER_STORAGE.read_text(encoding="utf-8"))
    reviews = sorted(map(json.loads, stored.values()), key=lambda review: review["time"])
    # The same reviews under the name of a model that lacks their labels.
    stored |= {key.replace("/news/", "/odd/"): value for key, value in stored.items()}
    page = visit(f"{url}?project=odd", stored=stored)
    expect(page.locator("#sign-in")).to_contain_text(f"{len(stored)} earlier reviews")
    page.keyboard.type("Cy\n")
    expect(page.locator("#notes")).to_contain_text(f"Moved {len(stored)} reviews")
    assert not any(
        key.startswith("mltc-toolkit/") for key in page.evaluate("Object.keys(localStorage)")
    )
    lines = api.get("projects/news/reviews/download").iter_lines()
    downloaded = {document["id"]: document for document in map(json.loads, lines)}
    for review in reviews:
        expected = {
            field: review[field] for field in ("id", "title", "text", "date") if review[field]
        }
        expected["labels"] = [label["id"] for label in review["labels"]]
        assert downloaded[review["id"]] == expected

    page.get_by_role("link", name="Pasted texts").click()
    page.get_by_role("link", name=reviews[0]["title"]).click()
    flagged = page.locator(".label", has_text="Not in this thesaurus").locator(".summary .name")
    expect(flagged).to_have_text([label["label"] for label in reviews[0]["labels"]])


def test_without_the_token_the_page_suggests_and_says_why_it_does_no_more(
    visit, own_server, tmp_path
):
    (tmp_path / "token").write_text("0123456789abcdef\n")
    with own_server("--token-file", "token") as server:
        page = visit(server.url)
        expect(page.locator("#unavailable")).to_contain_text("Reviews need the server's token")
        check_screen(page)
        paste(page, "The ferry sails.")
        expect(page.locator(".label").first).to_contain_text("Ferries")
        expect(page.locator(".verdict:visible")).to_have_count(0)
        page.get_by_role("button", name="Sign in").click()
        page.keyboard.type("Ana")
        page.get_by_label("token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#sign-in .error")).to_contain_text("not the server's token")
        page.get_by_label("token").fill("0123456789abcdef")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Accept Ferries").click()
        expect_saved(page)
        assert server.api.get("projects/news/reviews/download").status_code == 401


def test_another_sites_page_can_neither_read_nor_change_reviews(browser, url, api):
    """The other site is this same server under another name, with a page that has no policy."""
    reviews, before = f"{url}v1/projects/news/reviews/", api.get("projects/news/reviews/batches")
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(url.replace("127.0.0.1", "localhost") + "health")
        read = page.evaluate("to => fetch(to).then(() => true, () => false)", reviews + "batches")
        write = "to => fetch(to, {method: 'POST', mode: 'no-cors', body: 'Ferry'}).then(() => {})"
        with page.expect_response("**/batches?name=*") as sent:
            page.evaluate(write, reviews + "batches?name=a.txt")
        assert (read, sent.value.status) == (False, 403)
    assert api.get("projects/news/reviews/batches").json() == before.json()


def test_swagger_ui_tries_a_route(page):
    page.get_by_role("link", name="API").click()
    route = page.locator(".opblock", has=page.locator('[data-path$="/suggest"]'))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text('"label": "Ferries"')
