"""The HTTP clients and the proxy that users really have, each with its default settings."""

import json
import re
import socket
import ssl
import subprocess
import urllib.request
from pathlib import Path

import httpx
import pytest
from helpers import wait_until

JAVA = """
import java.net.URI;
import java.net.http.*;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.*;

class Call {
    public static void main(String[] arguments) throws Exception {
        var sized = BodyPublishers.ofFile(Path.of(arguments[1]));
        for (var body : java.util.List.of(sized, BodyPublishers.fromPublisher(sized))) {
            var client = HttpClient.newHttpClient();
            var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(body).build();
            for (int turn = 0; turn < 2; turn++)
                System.out.println(client.send(request, BodyHandlers.ofString()).body());
        }
    }
}
"""
NODE = """
import {createReadStream, readFileSync} from "node:fs";
const [url, file] = process.argv.slice(2);
for (const read of [readFileSync, readFileSync, createReadStream, createReadStream]) {
    const answer = await fetch(url, {method: "POST", body: read(file), duplex: "half"});
    console.log(await answer.text());
}
"""
CURL = """
for header in "X-Sized: yes" "Transfer-Encoding: chunked"; do
    curl -sS --noproxy '*' --http2 -H "$header" --data-binary "@$2" -w '\\n' "$1" "$1"
done
"""
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path unwritable; proxy_temp_path unwritable;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    %s
}
"""


@pytest.mark.parametrize(
    ("program", "name", "source"),
    [("java", "Call.java", JAVA), ("node", "call.mjs", NODE), ("sh", "curl.sh", CURL)],
    ids=["java", "node", "curl"],
)
def test_sized_and_chunked_bodies(service, served, finger, tmp_path, program, name, source):
    (tmp_path / name).write_text(source)
    (tmp_path / "print.png").write_bytes(finger)
    command = [program, name, f"{service.url}/v1/check", "print.png"]
    printed = subprocess.check_output(command, cwd=tmp_path, timeout=120)
    scores = [json.loads(line)["score"] for line in printed.splitlines()]
    assert scores == [served.check(finger).score] * 4


@pytest.mark.parametrize(("path", "status"), [("/v1/check", 413), ("/check", 404)])
def test_a_client_that_reads_only_after_sending_sees_its_refusal(service, path, status):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        direct.open(service.url + path, bytes(20_000_000), timeout=60)
    assert refusal.value.status == status and json.load(refusal.value)["verdict"] == "error"


def test_behind_the_manuals_tls_proxy(guarded, served, record, finger, tmp_path):
    def is_listening():
        assert proxy.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    manual = (Path(__file__).parents[2] / "docs/service.md").read_text(encoding="utf-8")
    server = re.search("```nginx\n(.*?)```", manual, re.DOTALL)[1]
    server = server.replace("443", f"127.0.0.1:{port}").replace("/etc/ridgeguard/", "")
    (tmp_path / "nginx.conf").write_text(
        NGINX % server.replace("http://127.0.0.1:8000", guarded.url)
    )
    certify = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out certificate.pem"
    certify += " -subj /CN=door -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    trusted = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
    url = f"https://127.0.0.1:{port}/ridgeguard/"
    with (
        subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
        httpx.Client(base_url=url, verify=trusted, trust_env=False, timeout=60) as client,
    ):
        try:
            wait_until(is_listening)
            (tmp_path / "unwritable").rmdir()  # so that buffering a print to disk would fail
            assert client.post("v1/check", content=finger).status_code == 401
            client.headers["Authorization"] = guarded.headers["Authorization"]
            chunked = client.post("v1/check", content=iter([finger[:999], finger[999:]]))
            assert chunked.json()["score"] == served.check(finger).score
            answer = client.post("v1/check?explain=true", content=record).json()
            assert answer["verdict"] == "spoof" and len(answer["prints"]) == 10
            assert "Drop fingerprint files" in client.get("").text
        finally:
            proxy.terminate()
