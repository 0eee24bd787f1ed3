"""Real servers on loopback, for the conformance run and the benchmarks."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

SERVICE_RANGE = "10.96.0.0/16"
# No controller makes the accounts that pods run as.
WITHOUT_CONTROLLERS = ("--disable-admission-plugins=ServiceAccount",)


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
    """The registry of the distribution project. Gives its address."""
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
def api_server(flags: Sequence[str] = WITHOUT_CONTROLLERS) -> Iterator[Cluster]:
    """A kube-apiserver that has an etcd of its own, and no controllers. KUBECONFIG is set to its administrator's."""
    token = secrets.token_hex()
    store_port = free_port()
    port = free_port()

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_logins(directory, token)
        write_audit_policy(directory)

        with (
            serving(etcd_command(directory, store_port), store_port),
            serving([*api_server_command(directory, store_port, port), *flags], port) as host,
        ):
            cluster = Cluster(f"https://{host}", token, directory)
            os.environ["KUBECONFIG"] = str(cluster.kubeconfig("admin", {"token": f"{token}admin"}))
            wait_for(["kubectl", "get", "--raw", "/readyz"])
            yield cluster


def write_logins(directory: Path, token: str) -> None:
    """A token for each user, a client certificate for `reader`, and the key that signs accounts' tokens."""
    groups = {"admin": "system:masters", "reader": "system:masters", "nobody": "nobody"}
    lines = [f"{token}{user},{user},{user},{group}\n" for user, group in groups.items()]
    (directory / "tokens.csv").write_text("".join(lines))

    subject = ["-subj", "/O=system:masters/CN=reader", "-days", "1", "-newkey", "rsa:2048", "-nodes"]
    files = ["-keyout", f"{directory}/client.key", "-out", f"{directory}/client.crt"]
    subprocess.run(["openssl", "req", "-x509", *subject, *files], check=True, capture_output=True)
    subprocess.run(["openssl", "genrsa", "-out", f"{directory}/account.key", "2048"], check=True, capture_output=True)


def write_audit_policy(directory: Path) -> None:
    audited = {"level": "Metadata", "users": ["reader", "nobody"], "omitStages": ["RequestReceived"]}
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [audited]}
    (directory / "audit.json").write_text(json.dumps(policy))


def etcd_command(directory: Path, port: int) -> list[str]:
    return [
        "etcd",
        f"--data-dir={directory}/etcd",
        f"--listen-client-urls=http://127.0.0.1:{port}",
        f"--advertise-client-urls=http://127.0.0.1:{port}",
        f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
        "--unsafe-no-fsync",
    ]


def api_server_command(directory: Path, store_port: int, port: int) -> list[str]:
    return [
        "kube-apiserver",
        f"--etcd-servers=http://127.0.0.1:{store_port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={directory}/pki",
        f"--token-auth-file={directory}/tokens.csv",
        f"--client-ca-file={directory}/client.crt",
        f"--audit-policy-file={directory}/audit.json",
        f"--audit-log-path={directory}/audit.log",
        "--authorization-mode=RBAC",
        "--allow-privileged=true",
        f"--service-cluster-ip-range={SERVICE_RANGE}",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={directory}/account.key",
        f"--service-account-signing-key-file={directory}/account.key",
    ]


def wait_for(command: list[str]) -> None:
    """Runs a command until it succeeds."""
    deadline = time.monotonic() + 120
    while (finished := subprocess.run(command, capture_output=True, text=True, check=False)).returncode != 0:
        if time.monotonic() > deadline:
            raise RuntimeError(f"{command} keeps failing:\n{finished.stderr}")
        time.sleep(0.2)
