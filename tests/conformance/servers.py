"""Real servers on loopback, for the conformance run and the benchmarks."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: list[str], port: int) -> Iterator[str]:
    """Runs a server until the block ends, and gives its address."""
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 60
            while not accepts(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read().decode()[-2000:]}")
                time.sleep(0.05)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def distribution() -> Iterator[str]:
    port = free_port()
    with tempfile.TemporaryDirectory() as directory:
        config = Path(directory, "config.yml")
        storage = {"filesystem": {"rootdirectory": f"{directory}/data"}}
        config.write_text(json.dumps({"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}))
        with serving(["docker-registry", "serve", str(config)], port) as host:
            yield host


@contextmanager
def crane_registry() -> Iterator[str]:
    port = free_port()
    with serving(["crane", "registry", "serve", "--address", f"127.0.0.1:{port}"], port) as host:
        yield host


class Cluster(NamedTuple):
    url: str
    # With a user's name after it, this is that user's token. The requests of all but `admin` are audited.
    token: str
    directory: Path

    def kubeconfig(self, name: str, user: dict[str, object]) -> Path:
        server = {"server": self.url, "certificate-authority": f"{self.directory}/pki/apiserver.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": server}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        path = self.directory / f"{name}.kubeconfig"
        path.write_text(json.dumps(config))
        return path


@contextmanager
def api_server() -> Iterator[Cluster]:
    """A kube-apiserver that has an etcd of its own, and no controllers. KUBECONFIG is set to its administrator's."""
    token = secrets.token_hex()
    store_port, port, peer = free_port(), free_port(), f"http://127.0.0.1:{free_port()}"
    store = f"http://127.0.0.1:{store_port}"
    with tempfile.TemporaryDirectory() as directory:
        key, tokens = Path(directory, "account.key"), Path(directory, "tokens.csv")
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        groups = {"admin": "system:masters", "reader": "system:masters", "nobody": "nobody"}
        tokens.write_text("".join(f"{token}{user},{user},{user},{group}\n" for user, group in groups.items()))
        client = ["-keyout", f"{directory}/client.key", "-out", f"{directory}/client.crt"]
        subject = ["-subj", "/O=system:masters/CN=reader", "-days", "1", "-newkey", "rsa:2048", "-nodes"]
        subprocess.run(["openssl", "req", "-x509", *subject, *client], check=True, capture_output=True)
        audited = {"level": "Metadata", "users": ["reader", "nobody"], "omitStages": ["RequestReceived"]}
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [audited]}
        Path(directory, "audit.json").write_text(json.dumps(policy))
        etcd = [
            "etcd",
            f"--data-dir={directory}/etcd",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peer}",
            "--unsafe-no-fsync",
        ]
        server = [
            "kube-apiserver",
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={port}",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={directory}/pki",
            f"--token-auth-file={tokens}",
            f"--client-ca-file={directory}/client.crt",
            f"--audit-policy-file={directory}/audit.json",
            f"--audit-log-path={directory}/audit.log",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            "--disable-admission-plugins=ServiceAccount",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-issuer=https://127.0.0.1",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
        ]
        with serving(etcd, store_port), serving(server, port) as host:
            cluster = Cluster(f"https://{host}", token, Path(directory))
            os.environ["KUBECONFIG"] = str(cluster.kubeconfig("admin", {"token": f"{token}admin"}))
            wait_for(["kubectl", "get", "--raw", "/readyz"])
            yield cluster


def wait_for(command: list[str]) -> None:
    deadline = time.monotonic() + 120
    while (finished := subprocess.run(command, capture_output=True, text=True, check=False)).returncode != 0:
        if time.monotonic() > deadline:
            raise RuntimeError(f"{command} keeps failing:\n{finished.stderr}")
        time.sleep(0.2)
