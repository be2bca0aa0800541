"""The server behind real nginx, each set up as the manual's page on deployment says."""

import re
import shlex
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

MANUAL = (Path(__file__).parents[2] / "docs/deployment.md").read_text(encoding="utf-8")
NAME = "labels.example.org"
#: What Debian's nginx.conf has around a site, with every path in the test's own folder.
AROUND = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    {site}
}}"""


def flags_of_the_unit():
    command = re.search(r"ExecStart=((?:.*\\\n)*.*)", MANUAL)[1].replace("\\\n", " ")
    words = shlex.split(command)
    return words[words.index("--allow-host") :]


def site_of_the_manual(folder, port, upstream):
    site = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    places = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:5000": f"127.0.0.1:{upstream}",
        "/etc/ssl/certs": folder,
        "/etc/ssl/private": folder,
        "/etc/nginx": folder,
    }
    for written, here in places.items():
        assert written in site
        site = site.replace(written, str(here))
    return site


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def port(own_server, tmp_path, wait_until):
    """nginx's, on loopback. Ana and Åsa have passwords."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (nginx and shutil.which("openssl")):
        pytest.skip("install nginx and openssl to test the deployment")
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    certify += (
        f" -subj /CN={NAME} -addext subjectAltName=DNS:{NAME} -keyout labels.key -out labels.pem"
    )
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "cataloguers").write_text("Ana:{PLAIN}one\nÅsa:{PLAIN}two\n", encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        server = stack.enter_context(own_server(*flags_of_the_unit()))
        site = site_of_the_manual(tmp_path, port, server.port)
        (tmp_path / "nginx.conf").write_text(AROUND.format(site=site))
        command = [nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        process = stack.enter_context(subprocess.Popen(command))
        stack.callback(process.terminate)
        wait_until(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None
        yield port


def test_cataloguers_review_through_the_proxy_under_their_own_names(port, browser, tmp_path):
    trust = ssl.create_default_context(cafile=tmp_path / "labels.pem")
    client = httpx.Client(verify=trust, trust_env=False, timeout=120)

    def call(method, path, headers=(), **more):
        return client.request(
            method,
            f"https://127.0.0.1:{port}/v1/projects/news/{path}",
            headers={"host": f"{NAME}:{port}", **dict(headers)},
            extensions={"sni_hostname": NAME},
            **more,
        )

    signed_in = {"username": "Ana", "password": "one"}
    with browser.new_context(http_credentials=signed_in, ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(f"https://127.0.0.1:{port}/")
        expect(page.locator("#reviewer")).to_have_text("Ana")
        expect(page.locator("#home")).to_be_visible()
        # It is larger than what nginx takes by default.
        table = f"id,text,padding\na,The ferry sails to the island,{'x' * 1_100_000}\n"
        page.set_input_files(
            "#batch-file", {"name": "a.csv", "mimeType": "", "buffer": table.encode()}
        )
        page.get_by_role("button", name="Make the batch").click(timeout=120_000)
        page.get_by_role("button", name="Review the next record").click(timeout=120_000)
        page.get_by_role("button", name="Accept Ferries").click()
        expect(page.locator("#saving")).to_have_text("Saved")

    with client:
        assert call("GET", "reviews/batches", {"x-remote-user": "Ana"}).status_code == 401
        asa = {"auth": ("Åsa", "two")}
        other_site = {"origin": "https://catalogue.example"}
        assert call("GET", "reviews/batches", other_site, **asa).status_code == 403
        claims = {"x-remote-user": "Ana", "x-reviewer": "Ana", "origin": f"https://{NAME}:{port}"}
        review = call("POST", "reviews/records/1/finish", claims, **asa).json()
        assert review["record"]["finished_by"] == "Åsa"
        assert review["labels"][0]["history"][0]["reviewer"] == "Ana"
        assert call("GET", "reviews/download", **asa).json()["labels"] == ["ferries"]
        assert call("POST", "suggest", data={"text": "ferry"}, **asa).json()["results"]
