"""Who is let in, and what survives."""

import base64
import io
import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from support import lladar, wait_until, write, write_jsonl

OWNERS_PAGES = ["/new", "/scenarios/1", "/scenarios/1/results", "/scenarios/1/labels.csv"]


def test_the_owners_pages_need_the_owners_link(review):
    review.create("--sample", "--name", "Secret plans")
    for visitor in (review.stranger(), review.rater()):
        assert "Secret plans" not in visitor.open("/").text
        assert visitor.open(f"/?token={review.links['alice'][3:]}").status_code == 403
        assert [visitor.open(page).status_code for page in OWNERS_PAGES] == [403] * 4
    owner = review.owner()
    assert [owner.client.get(page).status_code for page in OWNERS_PAGES] == [200] * 4


def test_a_link_is_printed_whole_though_its_random_bytes_spell_a_key(review, monkeypatch):
    unlucky = base64.urlsafe_b64decode("hf-2yup8cmiG88u07bGyFRCZeIYiFXYj")
    with monkeypatch.context() as patched:
        patched.setattr("secrets.token_bytes", lambda size: unlucky)
        review.create("--sample")
    assert review.rater().response.status_code == 200


@pytest.mark.parametrize("address", ["/r/guess", "/r/guess/1", "{link}/0", "{link}/7", "{link}/" + "9" * 30])
def test_an_unknown_link_or_item_is_not_found(review, address):
    review.create("--sample")
    assert review.stranger().open(address.format(link=review.links["alice"])).status_code == 404


def test_only_our_own_host_names_are_served(review):
    client = review.start(public_url="https://review.example.org/").test_client()
    statuses = {"127.0.0.1:9": 200, "localhost": 200, "review.example.org": 200, "other.example.org": 400}
    assert {host: client.get("/", headers={"Host": host}).status_code for host in statuses} == statuses


def test_a_form_needs_its_token_and_our_origin(review):
    review.create("--sample")
    rater, address = review.rater(), f"{review.links['alice']}/1"
    label = {"pick": "A", "csrf_token": rater.page.select_one("[name=csrf_token]")["value"]}
    assert rater.client.post(address, data={"pick": "A"}).status_code == 403
    assert rater.client.post(address, data=label | {"csrf_token": "錯"}).status_code == 403
    assert rater.client.post(address, data=label, headers={"Origin": "http://localhost:1"}).status_code == 403
    assert review.owner().client.post("/scenarios/1/delete").status_code == 403
    assert review.labels() == []
    assert rater.client.post(address, data=label, headers={"Origin": "http://localhost"}).status_code == 303


def test_an_upload_over_the_limit_is_refused(review):
    owner = review.owner("/new")
    response = owner.submit("#file", file=(io.BytesIO(b"a" * (50 * 2**20 + 1)), "big.csv"))
    assert response.status_code == 413
    assert "limited to 50 MiB" in response.text


def test_killing_the_server_loses_no_acknowledged_label(review, server):
    names, acknowledged = ["alice", "bob", "carol"], []
    review.create("--file", write_jsonl("rows.jsonl", [{"text": str(n)} for n in range(2000)]), raters=names)
    process = server()
    listening = [c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]

    def label_until_cut_off(name):
        with httpx.Client(base_url=process.address, trust_env=False, timeout=60) as client:
            token = re.search(r'csrf_token" value="([^"]+)', client.get(f"{review.links[name]}/1").text)[1]
            with suppress(httpx.TransportError):
                for position in range(1, 2001):
                    form = {"csrf_token": token, "pick": str(position % 5 + 1)}
                    assert client.post(f"{review.links[name]}/{position}", data=form).status_code == 303
                    acknowledged.append((name, position, position % 5 + 1))
            return client.cookies, token

    with ThreadPoolExecutor(len(names)) as pool:
        raters = [pool.submit(label_until_cut_off, name) for name in names]
        try:
            wait_until(lambda: len(acknowledged) >= 30 and {name for name, *_ in acknowledged[:]} == set(names))
        finally:
            process.kill()
    (cookies, token), *_ = [rater.result() for rater in raters]
    assert set(acknowledged) <= {(row["rater"], row["position"], row["label"]) for row in review.labels()}

    # The links, and a page that was left open, still work after a restart.
    again = server()
    assert again.link.partition("?")[2] == process.link.partition("?")[2]
    address, form = f"{again.address}{review.links['alice']}/2000", {"csrf_token": token, "pick": "1"}
    assert httpx.post(address, data=form, cookies=cookies, trust_env=False).status_code == 303
    assert again.address in lladar("scenario", "list", 1).stdout


def test_a_port_in_use_is_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in lladar("serve", "--port", taken.getsockname()[1], code=2).stderr


def test_a_database_that_is_not_ours_to_read_is_left_alone(review):
    text = write("notes.txt", "Not a database, but long enough to look at. " * 5)
    assert "not a database" in review.create("--sample", "--database", text, code=2).stderr
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE things (name)")
    assert "another program's database" in review.create("--sample", "--database", "other.db", code=2).stderr
    review.create("--sample", "--database", "newer.db")
    with closing(sqlite3.connect("newer.db")) as newer:
        newer.execute("PRAGMA user_version = 2")
    assert "Upgrade LLaDAR" in lladar("scenario", "list", "--database", "newer.db", code=2).stderr


@pytest.mark.parametrize(
    "url", ["review.example.org", "http://[x", "https://example.org/review", "http://example.org:x"]
)
def test_a_public_url_is_a_scheme_and_a_host(url):
    assert "write a scheme and a host" in lladar("serve", "--port", 0, "--public-url", url, code=2).stderr
