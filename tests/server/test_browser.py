"""The review desk in Chromium."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
BROWSER_STORAGE = Path(__file__).parent.parent / "compatibility/browser-storage.json"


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
        expect(ana.locator("#send-files")).to_be_enabled()
        check_screen(ana)
        tab_to(ana, "Make the batch")
        ana.keyboard.press("Enter")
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
        expect(ana.locator("#waiting")).to_contain_text(
            "3 verdicts not saved yet. The server does not"
        )
        server.start()
        expect_saved(ana)
        expect(ana.locator("#waiting")).to_be_hidden()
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
    page.get_by_role("button", name="Make the batch").click()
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
    page.get_by_role("button", name="Make the batch").click()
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
        "empty.txt": (b"", "empty.txt is empty"),
    }
    form.locator("textarea").fill("A draft")
    for name, (content, message) in refused.items():
        drop(page, name, content)
        expect(page.locator("#error")).to_contain_text(message)
    expect(form.locator("textarea")).to_have_value("A draft")
    refused = {
        "big.pdf": (12_000_000, "big.pdf is larger than the limit of 3 MB"),
        "bad.jsonl": (b'{"text": "a"}\n{"text', "bad.jsonl, line 2"),
    }
    for name, (content, message) in refused.items():
        drop(page, name, content)
        expect(page.locator("#upload .fault")).to_contain_text(message)
        expect(page.locator("#send-files")).to_be_disabled()
        page.keyboard.press("Escape")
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
    for place, taps in [(0, 1), (1, 2), (1, 3)]:  # quick taps near each other count up
        page.locator(".verdict.accept").nth(place).dispatch_event("click", {"detail": taps})
    expect(page.locator("#accepted li")).to_have_text(names(page)[:2])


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
        expect(page.locator("#signed-out")).to_contain_text("Sign in to review")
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
        page.get_by_role("button", name="Ana").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("#signed-out")).to_be_visible()
        expect(page.locator("#record")).to_be_hidden()
        assert "0123456789abcdef" not in page.evaluate("JSON.stringify(localStorage)")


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


def make_batch(page, name, titles):
    """Leaves the page on the new batch."""
    drop(page, name, "\n".join(["title", *titles]).encode())
    page.get_by_role("button", name="Make the batch").click()
    expect(page.locator("#batch:not([inert]) #batch-name")).to_have_text(name)


def start(page, title):
    page.locator("#start").click()
    expect_record(page, title)


def warns_on_leaving(page):
    event = "new Event('beforeunload', {cancelable: true})"
    return not page.evaluate(f"dispatchEvent({event})")


def test_a_spreadsheet_is_checked_and_reviewed_and_the_figures_are_true(page, new_documents):
    rows = [
        f'QB {n},"{one["text"]} (QB)",Leaflet,0{n + 1}/02/2024'
        for n, one in enumerate(new_documents)
    ]
    drop(page, "shelf.csv", "\n".join(["Shelfmark,Annotation,Category,Added", *rows]).encode())
    expect(page.locator(".file-records li").first).to_contain_text("QB 0")
    expect(page.get_by_label("Category")).to_have_value("")
    page.locator('[name="column Added"]').select_option("date")
    expect(page.locator(".questions.open")).to_be_visible()
    expect(page.locator("#send-files")).to_be_disabled()
    page.get_by_label("01/02/2024 means").select_option("dmy")
    expect(page.locator(".file-records li").first).to_contain_text("QB 0 · 2024-02-01")
    page.get_by_role("button", name="Make the batch").click()
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type("Leaflets\n")
    expect(page.locator("#batch-name")).to_have_text("Leaflets")

    def go_on(keys, shelfmark):
        page.keyboard.type(keys)
        expect(page.locator("#record:not([inert]) #document-origin")).to_contain_text(shelfmark)
        return len(names(page, ".decided"))

    page.locator("#start").focus()
    recommended = go_on("\n", "QB 0")
    recommended += go_on("an", "QB 1")
    page.keyboard.press("n")
    expect(page.locator("#error")).to_contain_text("No label is accepted")
    go_on("n", "QB 2")
    go_on("rs", "QB 3")
    page.locator("#back").click()
    expect(page.locator("#figures")).to_contain_text(
        f"{100 / recommended:.0f}%1 of {recommended} labels"
    )
    expect(page.locator("#records li").nth(2)).to_contain_text("Skipped by Ana · 1 label judged")
    page.get_by_role("button", name="Download").click()
    expect(page.locator("#download-holds li")).to_contain_text(
        ["2 finished records", "1 unfinished"]
    )
    expect(page.locator("#download-lacks")).to_contain_text("2 records that nobody has judged")
    page.keyboard.press("Escape")

    page.get_by_role("radio", name="Conflicts").check()
    expect(page.locator("#page")).to_have_text("No records")
    page.locator(".brand").click()
    expect(page.locator("#batch")).to_be_hidden()  # a file dropped on a batch would be added to it
    make_batch(page, "other.csv", ["A second batch of leaflets"])
    expect(page.locator("#page")).to_have_text("1–1 of 1")
    page.locator(".brand").click()
    page.get_by_role("link", name="How the model is doing").click()
    expect(page.locator("#by-batch tr", has_text="Leaflets")).to_contain_text(f"1 of {recommended}")
    expect(page.locator("#plot circle").first).to_be_visible()
    check_screen(page)


def test_files_that_do_not_arrive_are_named_and_can_be_added_later(page):
    files = [
        {"name": f"{name}.txt", "mimeType": "", "buffer": f"Ferry {name}".encode()}
        for name in "pqrs"
    ]
    hung = []
    page.route("**/batches?*name=q.txt*", lambda route: route.abort())
    page.route("**/batches?*name=s.txt*", lambda route: hung.append(route))
    page.set_input_files("#batch-file", files)
    page.get_by_role("button", name="Make the batch").click()
    expect(page.locator("#uploading")).to_contain_text("s.txt, 4 of 4")
    assert warns_on_leaving(page)
    page.reload()
    page.unroute_all()
    row = page.locator("#batches li", has_text="p.txt and 3 more files")
    expect(row).to_contain_text("2 files missing")
    row.get_by_role("link").click()
    expect(page.locator("#awaited")).to_contain_text("Not added yet: q.txt, s.txt.")
    page.set_input_files("#more-files", files)
    page.get_by_role("button", name="Add the records").click()
    expect(page.locator("#records .name")).to_have_text([f"Ferry {name}" for name in "prqs"])
    expect(page.locator("#awaited")).to_be_hidden()


def test_verdicts_wait_for_a_hung_server_a_missing_model_and_a_removed_batch(page, api):
    make_batch(page, "waiting.csv", ["The ferry waits"])
    batch = "projects/news/reviews/" + re.search(r"batch/\d+", page.url)[0].replace(
        "batch", "batches"
    )
    start(page, "The ferry waits")
    page.route("**/verdicts?*", lambda route: None)
    page.keyboard.press("a")
    expect(page.locator("#saving")).to_have_text("Saving…")
    assert warns_on_leaving(page)
    address, context = page.url, page.context
    page.close()

    page = context.new_page()
    page.route(
        "**/verdicts?*",
        lambda route: route.continue_(url=route.request.url.replace("/news/", "/gone/")),
    )
    page.goto(address)
    expect(page.locator("#waiting")).to_contain_text(
        "1 verdict not saved yet. The server does not have this model"
    )
    api.put(f"{batch}/removed")
    page.unroute_all()
    page.keyboard.type("r")
    expect(page.locator("#waiting")).to_contain_text(
        "2 verdicts not saved yet. The record's batch was removed"
    )
    expect(page.locator("#saving")).to_have_text("Not saved yet")
    assert warns_on_leaving(page)
    check_screen(page)
    api.delete(f"{batch}/removed")
    expect_saved(page)
    assert not warns_on_leaving(page)
    record = api.get(f"projects/news/reviews/records/{address.rpartition('/')[2]}").json()
    assert [verdict["verdict"] for verdict in record["labels"][0]["history"]] == [
        "accept",
        "reject",
    ]


def test_a_record_has_one_holder_whatever_the_tabs_and_names(page, visit):
    make_batch(page, "holders.csv", ["The first ferry held", "The second ferry held"])
    batch = page.url
    start(page, "The first ferry held")
    twin = page.context.new_page()
    twin.goto(page.url)
    expect_record(twin, "The first ferry held")
    with twin.expect_response("**/release?*"):
        twin.locator("#back").click()
    namesake = visit(batch, "ana")
    start(namesake, "The second ferry held")
    namesake.goto(page.url)
    expect(namesake.locator("#record-notes")).to_contain_text(
        "Ana is working on this record in another browser"
    )


def test_the_menus_name_what_is_in_use(visit, url):
    page = visit(f"{url}?project=gone#/batch/1", "Ana")
    expect(page.locator("#notes")).to_contain_text("no model “gone”")
    assert page.url == f"{url}?project=news"
    page.route("**/verdicts?*", lambda route: route.abort())
    paste(page, "The ferry stays with its model.")
    page.keyboard.press("a")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => { project.value = 'odd'; project.onchange(); })")
    asked.value.dismiss()
    expect(page.get_by_label("Model", exact=True)).to_have_value("news")
    page.locator("#waiting summary").click()
    page.get_by_role("button", name="Discard").click()
    page.get_by_label("Model", exact=True).select_option("odd")
    expect(page.locator("#about")).to_contain_text("4 labels")

    paste(page, "metsä kuusi mänty")
    page.context.set_offline(True)
    page.get_by_label("Language of the labels").select_option("sv")
    expect(page.get_by_label("Language of the labels")).to_have_value("fi")
    expect(page.locator("#record:not([inert])")).to_contain_text("Metsä")


def test_a_label_from_further_down_stays_a_suggestion(page):
    paste(page, "The ferry has a new café, and a new deck.")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".label")).to_have_count(20)
    page.locator(".verdict.accept").nth(15).click()
    expect_saved(page)
    page.reload()
    row = page.locator('.label[data-outcome="accept"]')
    expect(row.locator(".score")).to_contain_text("%")
    expect(row).not_to_contain_text("Added")


def test_an_audits_findings_come_first_and_the_reasons_show_the_passage(page):
    passage = "The ferry fare rises."
    text = f"Ferries sail to the islands. {'It is so. ' * 600}{passage}"
    found = {"text": text, "labels": ["beekeeping"], "metadata": {"audit_doubtful": ["beekeeping"]}}

    def with_passages(route):
        answer = route.fetch().json()
        for label in answer["results"]:
            label["explanation"]["passage"] = passage
        route.fulfill(json=answer)

    page.route("**/suggestions?*", with_passages)
    drop(page, "findings.jsonl", json.dumps(found).encode())
    page.get_by_role("button", name="Make the batch").click()
    page.locator("#start").click()
    expect(page.locator(".label").first).to_contain_text("Audit: probably wrong")
    page.locator(".summary", has=page.get_by_text("Ferries", exact=True)).click()
    expect(page.locator("#reasons .passage")).to_contain_text(passage)
    expect(page.locator("#document-text mark").last).to_be_in_viewport()


def test_a_slow_link_neither_empties_the_form_nor_accepts_an_earlier_match(page):
    held = []
    page.route("**/suggestions?*", lambda route: held.append(route))
    page.locator("#paste textarea").fill("A slow ferry")
    with page.expect_request("**/suggestions?*"):
        page.keyboard.press("Control+Enter")
    expect(page.locator("#paste textarea")).to_have_value("A slow ferry")
    held.pop().continue_()
    search = page.get_by_role("combobox", name="Search")
    search.fill("school")
    expect(page.locator("#matches li").first).to_contain_text("Schools")
    page.route("**/labels?*", lambda route: held.append(route))
    search.fill("schoo")
    search.press("Enter")
    with page.expect_request("**/labels?*transport*"):
        search.fill("school transport")
    search.press("Enter")
    with page.expect_response("**/labels?*"):
        held[0].continue_()
    held[1].continue_()
    expect(page.locator("#accepted li")).to_have_text(["School transport"])

    page.get_by_role("button", name="Edit text").click()
    page.go_back()
    expect(page.locator("#editing")).to_be_hidden()


def test_on_a_phone_matches_are_within_reach_and_each_paragraph_has_its_direction(visit, url):
    page = visit(url, "Ben", device=PHONE)
    paste(page, "عبارة جديدة إلى الجزيرة\nZyx qwv.")
    left_edge = """text => {
        const range = new Range();
        range.setStart(text.lastChild, text.lastChild.length - 8);
        range.setEndAfter(text.lastChild);
        return range.getBoundingClientRect().left - text.getBoundingClientRect().left;
    }"""
    assert page.locator("#document-text").evaluate(left_edge) < 2
    page.get_by_role("combobox", name="Search").fill("s")
    expect(page.locator("#matches li")).to_have_count(8)
    page.keyboard.press("ArrowUp")
    last = page.locator("#matches li").last.bounding_box()
    assert last["y"] + last["height"] <= page.locator(".record-foot").bounding_box()["y"]


def test_swagger_ui_tries_a_route(page):
    page.get_by_role("link", name="API").click()
    route = page.locator(".opblock", has=page.locator('[data-path$="/suggest"]'))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text('"label": "Ferries"')
