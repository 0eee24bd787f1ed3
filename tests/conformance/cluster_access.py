"""How a cluster is reached: logins, long lists, and the faults that only a scripted server can play."""

import http.client
import http.server
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import BINARY, FIXTURE, Checks, bundle, run
from scenes import Scene
from servers import Cluster, free_port

OBJECTS = 5000
OBJECT_BYTES = 20_000

# Resident memory is measured, since the static binary's allocator reserves far more addresses than it uses. A new
# process does it, since a child's peak starts from that of its parent.
PRINT_PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def every_kind_of_login_works(cluster: Cluster) -> Checks:
    scene = Scene()
    token = f"{cluster.token}reader"
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}}
    plugin = {"apiVersion": credential["apiVersion"], "command": "echo", "args": [json.dumps(credential)]}
    (cluster.directory / "token").write_text(token)

    users: dict[str, dict[str, object]] = {
        "certificate": {"client-certificate": "client.crt", "client-key": "client.key"},
        "plugin": {"exec": plugin | {"interactiveMode": "Never"}},
        "file": {"tokenFile": "token"},
        "wrong": {"token": "not-to-be-shown"},
    }

    files = os.pathsep.join(["absent", *(str(cluster.kubeconfig(name, user)) for name, user in users.items())])
    for context in ([], *(["--context", name] for name in users)):
        ran = run("env", f"KUBECONFIG={files}", BINARY, "preflight", scene.name, "-n", scene.name, *context)
        if "wrong" in context:
            is_right = ran.returncode == 2 and "credentials" in ran.stderr and "not-to-be-shown" not in ran.stderr
        else:
            is_right = "Succeeded" in ran.stdout
        yield f"the login {context}: {ran.stderr}", is_right


def many_objects_fit_in_memory(cluster: Cluster) -> Checks:
    scene = Scene()
    scene.create_crd()
    context = ssl.create_default_context(cafile=cluster.directory / "pki/apiserver.crt")
    url = f"/apis/{scene.group}/v1/namespaces/{scene.name}/widgets"
    headers = {"Authorization": f"Bearer {cluster.token}admin", "Content-Type": "application/json"}

    def create(numbers: range) -> None:
        connection = http.client.HTTPSConnection(cluster.url.removeprefix("https://"), context=context)
        for number in numbers:
            padding = {"annotations": {"a": "x" * OBJECT_BYTES}}
            widget = scene.manifest("Widget", f"w{number}", padding, spec={"teeth": 4 + number % 2})
            connection.request("POST", url, json.dumps(widget), headers)
            connection.getresponse().read()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, (range(start, OBJECTS, 4) for start in range(4))))

    scene.edit(scene.crd, "teeth:\n", f"teeth:\n{' ' * 18}multipleOf: 2\n")
    for command, words in (
        ("preflight", f"refuses {OBJECTS // 2} of {OBJECTS}"),
        ("footprint", f"and {OBJECTS - 20} more"),
    ):
        arguments = [command, scene.name, "-n", scene.name, f"--kubeconfig={scene.reader}"]
        ran = run(sys.executable, "-c", PRINT_PEAK_MEMORY, BINARY, *arguments)
        yield f"{command} with {OBJECTS} objects: {ran.stderr}", words in ran.stdout

        # All the objects together would take more.
        most = OBJECTS * OBJECT_BYTES * 2 // 3 // 1024
        kilobytes = int(ran.stdout.split()[-1])
        yield f"{command} with {OBJECTS} objects takes {kilobytes} kB", kilobytes < most


class Shifting(http.server.BaseHTTPRequestHandler):
    """Lists objects that have no status and no spec, and that are gone when they are asked for."""

    def do_GET(self) -> None:
        names = [{"metadata": {"name": name}} for name in ("cogs.acme.example", "widget-operator.v1.2.0")]
        if "groups" in self.path:
            # A second OperatorGroup would be a fault of its own.
            names = names[:1]
        body = json.dumps({"items": [*names, None]}).encode()

        self.send_response(200 if "limit=" in self.path or self.path == "/version" else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def faults_are_no_crash() -> Checks:
    def at(port: int, command: str) -> subprocess.CompletedProcess[str]:
        config = Cluster(f"http://127.0.0.1:{port}", "", Path()).kubeconfig("scripted", {})
        config.write_text(config.read_text().replace("certificate-authority", "comment"))
        return bundle(command, FIXTURE, "-n", "a", "--kubeconfig", config, "-o", "json")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port, command in ((free_port(), "footprint"), (silent.getsockname()[1], "preflight")):
            ran = at(port, command)
            yield (
                f"no cluster: {ran.stderr}",
                ran.returncode == 2 and "cannot be reached" in str(json.loads(ran.stdout)),
            )

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Shifting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        statuses = [at(server.server_port, command).returncode for command in ("preflight", "footprint")]
        yield f"objects that vanish: {statuses}", statuses == [1, 0]
        server.shutdown()
