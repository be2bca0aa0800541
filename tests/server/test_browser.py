import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

#: These keep Chromium from calling its makers.
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("MLTC_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("put chromium on PATH, or name it in MLTC_CHROMIUM, to run the browser tests")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser, url):
    """The review page. A script error, a policy violation or an outside request fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        page.on("request", lambda sent: url in sent.url or faults.append(sent.url))
        page.goto(url)
        expect(page.locator("#about")).to_contain_text("58 labels")
        yield page
    assert faults == []


def paste(page, text, title=""):
    page.get_by_label("Title").fill(title)
    page.get_by_label("Text", exact=True).fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#review")).to_be_visible()


def drop(page, name, content):
    files = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, list(content)],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})


def download(page, path):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    started.value.save_as(path)
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_paste_explain_accept_download_and_update(page, new_documents, models, cli, tmp_path):
    ferry, bees = new_documents[1], new_documents[4]
    page.get_by_label("Date").fill(ferry["date"])
    paste(page, ferry["text"], ferry["title"])
    best = page.locator(".label").first
    expect(best.locator(".name")).to_have_text("Ferries")
    for shown in ("Recommended", "Transport ›", "%", "doc-"):
        expect(best).to_contain_text(shown)
    marks = " ".join(page.locator("#document mark").all_inner_texts()).lower()
    words = best.locator(".words li").all_inner_texts()
    assert words
    assert all(word in marks for word in " ".join(words).split())

    page.get_by_role("button", name="Accept Ferries").click()
    page.get_by_role("button", name="Accept Tourism").click()
    page.get_by_role("button", name="Reject Tourism").click()
    page.get_by_role("button", name="Next document").click()

    page.reload()
    expect(page.locator("#count")).to_have_text("1")
    paste(page, bees["text"])
    page.keyboard.type("r/beekeep\n")
    expect(page.locator("#accepted li")).to_have_text(["Beekeeping"])

    first, second = download(page, tmp_path / "reviewed.jsonl")
    assert first == {**ferry, "id": first["id"], "labels": ["ferries"]}
    assert second == {"id": second["id"], "text": bees["text"], "labels": ["beekeeping"]}
    update = cli("update", models / "news", "reviewed.jsonl", "-o", "updated", "--strict")
    assert "2 added, 0 replaced" in update.err


def test_keys_move_judge_and_take_back(page, new_documents):
    paste(page, new_documents[0]["text"])
    names = page.locator(".label .name").all_inner_texts()
    page.keyboard.type("ara")
    expect(page.locator("#accepted li")).to_have_text([names[0], names[2]])
    page.keyboard.press("ArrowUp")
    page.keyboard.press("a")
    expect(page.locator("#accepted li")).to_have_text([names[0]])
    expect(page.locator(".selected .name")).to_have_text(names[2])
    page.keyboard.press("n")
    expect(page.get_by_label("Text", exact=True)).to_be_focused()
    expect(page.get_by_label("Text", exact=True)).to_be_empty()


def test_verdicts_outlast_more_labels_a_correction_and_reopening(page, new_documents, tmp_path):
    text = new_documents[1]["text"]
    paste(page, text)
    decided = page.locator(".decided .name").all_inner_texts()
    page.get_by_role("button", name=f"Accept {len(decided)} recommended").click()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".label")).to_have_count(20)
    page.get_by_role("button", name="Edit text").click()
    paste(page, text + " Soon.")
    expect(page.locator("#accepted li")).to_have_count(len(decided))

    page.get_by_role("button", name="Edit text").click()
    paste(page, new_documents[2]["text"])
    expect(page.locator("#accepted li")).to_have_count(0)
    [kept] = download(page, tmp_path / "reviewed.jsonl")
    assert kept["text"].endswith("Soon.")

    page.get_by_role("button", name="Reviewed").click()
    page.get_by_title("Review again").click()
    expect(page.locator("#accepted li")).to_have_count(len(decided))
    page.get_by_role("button", name="Reviewed").click()
    page.get_by_title("Remove", exact=True).click()
    expect(page.locator("#download")).to_be_disabled()


def test_markup_stays_text_and_marks_fit_any_script_on_a_narrow_screen(page, markup):
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_label("Model", exact=True).select_option("odd")
    text = f"🧊🧊 𝒳 İ {markup} JA\u0308A\u0308! {'x' * 200}"
    paste(page, text, markup)
    assert page.locator("#document-text").text_content() == text
    page.get_by_role("button", name="Accept Jää").click()
    page.locator(".summary", has_text="Jää").first.click()
    assert "JA\u0308A\u0308" in page.locator("#document-text mark").all_text_contents()
    expect(page.locator("#accepted li")).to_have_text([f"Jää {markup}"])
    expect(page.locator(".selected .score")).not_to_contain_text("%")
    page.get_by_role("combobox", name="Search").fill("onerror")
    expect(page.locator("#matches li")).to_have_count(3)
    expect(page.locator("main img, main b, dialog img, dialog b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_dropped_files_are_read_or_refused(page):
    for encoding in ("utf-8-sig", "utf-16"):
        drop(page, "note.txt", f"The ferry to Å, {encoding}\r\n".encode(encoding))
        expect(page.locator("#document-text")).to_have_text(f"The ferry to Å, {encoding}")
    for name, content in {"a.pdf": b"%PDF-1.7", "old.txt": "Å ferry".encode("cp1252")}.items():
        drop(page, name, content)
        expect(page.get_by_role("alert")).to_contain_text(f"{name} is not plain text")


def test_a_document_that_the_browser_cannot_store_is_still_downloaded(page, tmp_path):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    paste(page, "ferry")
    page.get_by_role("button", name="Accept Ferries").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot store")
    assert download(page, tmp_path / "reviewed.jsonl")[0]["labels"] == ["ferries"]


def test_the_api_page_tries_its_routes(page):
    page.get_by_role("link", name="API").click()
    for route in ("suggest", "suggest_batch", "explain"):
        page.locator(f"#{route} summary").click()
        page.locator(f"#{route} button").click()
        expect(page.locator(f"#{route} pre")).to_contain_text('"label": "Ferries"')
