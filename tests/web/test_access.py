"""The server is closed by default, and takes from a page nothing that names a file, a port or a camera."""

import signal
import subprocess
import sys

import pytest

from robodraw.core.errors import RobodrawError
from robodraw.web import form, uploads
from robodraw.web.access import Access
from robodraw.web.server import parse_listen
from tests.web.serving import PATIENCE, SHAPES, Client


def test_every_request_but_a_static_file_needs_the_token(client):
    described = client.http.get("/openapi.json", params={"token": client.token}).json()["paths"]
    assert len(described) > 20 and client.url.startswith("http://127.0.0.1:")
    requests = [(method, path) for path, methods in described.items() for method in methods]
    for method, path in [*requests, ("GET", "/"), ("GET", "/openapi.json")]:
        for query in {}, {"token": "wröng"}:
            assert client.http.request(method, path, params=query).status_code == 401, path
    script = client.http.get("/static/js/main.js")
    assert script.is_success and "default-src 'self'" in script.headers["content-security-policy"]
    assert client.http.get("/static/%2e%2e/access.py").status_code == 404


@pytest.mark.parametrize(
    "headers", [{"Host": "plotter.example"}, {"Origin": "http://plotter.example"}, {"Origin": "null"}]
)
def test_another_site_is_refused_even_with_the_token(client, headers):
    assert client.send("PATCH", "draft", {"options": {"text": "Hi"}}, headers=headers).status_code == 403
    assert client.state["draft"]["options"] == {}


def test_on_a_network_it_answers_to_addresses_but_not_to_other_names():
    assert Access("0.0.0.0").knows_host("192.0.2.7") and not Access("0.0.0.0").knows_host("plotter.example")
    assert Access("127.0.0.1").knows_host("localhost") and not Access("127.0.0.1").knows_host("192.0.2.7")


def test_no_option_takes_a_path(client, tmp_path):
    names = [name for name in form.FIELDS if form.takes_file(name)]
    assert {"font", "rows", "weights"} <= set(names)
    for name in names:
        for path in str(tmp_path / "mine.svg"), "mine.ttf", "~":
            assert "takes no path" in client.refusal("PATCH", "draft", {"options": {name: path}})
    assert "not on the server" in client.refusal("PATCH", "draft", {"sources": [str(tmp_path)]})
    assert "no option" in client.refusal("PATCH", "draft", {"options": {"output": "plan.svg"}})


def test_only_listed_devices_can_be_chosen(client, tmp_path):
    before = client.state["machine"]
    for kind in "machine", "port", "camera":
        assert f"--{kind}" in client.refusal("PATCH", "machine", {kind: str(tmp_path / "mine")})
    assert client.state["machine"] == before


def test_uploads_are_limited_and_keep_only_a_plain_name(client, monkeypatch):
    assert client.call("POST", "files", query={"name": "../../up.svg"}, content=SHAPES)["name"] == "up.svg"
    assert "is empty" in client.refusal("POST", "files", query={"name": "none.png"}, content=b"")
    monkeypatch.setattr(uploads, "LARGEST_FILE", 100)
    for content in SHAPES, iter([SHAPES]):  # with its length told, and without
        assert client.send("POST", "files", query={"name": "big.svg"}, content=content).status_code == 413


def test_malformed_requests_get_a_sentence(client):
    as_json = {"Content-Type": "application/json"}
    for content in (
        b"{",
        b'{"options": {"detail": NaN}}',
        b'{"sources": 3}',
        rb'{"options": {"text": "\ud800"}}',
    ):
        assert "The request is wrong" in client.refusal("PATCH", "draft", content=content, headers=as_json)


def test_listen_takes_a_host_and_a_port():
    assert parse_listen("[::1]:80") == ("::1", 80) and parse_listen("pi.local:8000") == ("pi.local", 8000)
    for wrong in "8000", "127.0.0.1", "127.0.0.1:70000", ":80":
        with pytest.raises(RobodrawError, match="HOST:PORT"):
            parse_listen(wrong)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127.0.0.x")
def test_the_command_prints_its_address_outlives_its_terminal_and_ends_on_ctrl_c(cli):
    command = [sys.executable, "-m", "robodraw", "serve", "--no-browser", "--listen", "127.0.0.2:0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            client = Client(server.stdout.readline().strip())
            assert client.url.startswith("http://127.0.0.2:") and client.state["simulator"] is None
            taken = cli("serve", "--no-browser", "--listen", f"127.0.0.2:{client.http.base_url.port}")
            assert taken.code == 1 and "already in use" in taken.err
            server.send_signal(signal.SIGHUP)
            assert "No machine is set up" in client.refusal("POST", "job", {"kind": "jog"})
            server.send_signal(signal.SIGINT)
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()
        assert "█" in server.stderr.read()
