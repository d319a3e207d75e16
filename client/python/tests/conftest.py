"""Real servers of the demo world, from the binary that WAYPOST_BINARY names."""

import json
import os
import subprocess
from dataclasses import dataclass

import pytest

import waypost

TOKEN = "a-token-for-tests"


@dataclass
class Server:
    process: subprocess.Popen
    address: str


@pytest.fixture
def serve(tmp_path):
    processes = []

    def start(settings="", listen="127.0.0.1:0"):
        config = tmp_path / f"{len(processes)}.toml"
        config.write_text(settings)
        flags = ["--config", config, "--listen", listen, "--admin-listen", "127.0.0.1:0", "--log-format", "json"]
        command = [os.environ["WAYPOST_BINARY"], "serve", *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={}, text=True)
        processes.append(process)
        events = {}
        for line in process.stdout:
            event = json.loads(line) if line.startswith("{") else {"message": line}
            events[event["message"]] = event
            if "ready" in events:
                return Server(process, events["listening"]["grpc"])
        raise AssertionError(f"the server did not start: {list(events)}")

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def client(serve):
    with waypost.Client(serve().address, deadline=60) as client:
        yield client


@pytest.fixture(params=["plain", "token", "tls"])
def replicas(request, serve, tmp_path):
    """Two servers, and the options of a client for both."""
    settings, options = "", {"deadline": 60}
    if request.param != "plain":
        settings, options["token"] = f"auth.tokens = ['{TOKEN}']\n", TOKEN
    if request.param == "tls":
        certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
        command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        settings += f"tls = {{ certificate = '{certificate}', key = '{key}' }}"
        options["tls"] = waypost.Tls(certificate.read_bytes())
    servers = [serve(settings), serve(settings)]
    return servers, {"endpoints": [server.address for server in servers], **options}
