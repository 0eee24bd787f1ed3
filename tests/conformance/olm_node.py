"""Does what a node would: it runs OLM's unpack jobs, makes pods ready, and answers at operators' Services."""

import base64
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from olm_api import BATCH, CORE, OLM, ApiError, Json, Undecided, conditions_of, name_of, path_of
from olm_backend import Backend
from olm_refusals import Rejected
from olm_rig import Rig

NODE = "node"
# Nothing connects to a pod. The API server calls the address of its Service.
POD_ADDRESS = "10.96.255.254"
# Long past, so that no `minReadySeconds` has to be waited out.
LONG_AGO = "2020-01-01T00:00:00Z"


class Listener(NamedTuple):
    address: tuple[str, int]
    key_and_certificate: bytes


class Node:
    def __init__(self, rig: Rig) -> None:
        self.api = rig.api
        self.directory = rig.directory
        # The directory that each bundle image stands for.
        self.images: dict[str, Path] = {}
        self.backends: dict[Listener, Backend] = {}
        self.api.create(f"{CORE}/nodes", NODE)

    def work(self) -> None:
        try:
            self.answer_for_services()
            for pod in self.api.items(f"{CORE}/pods"):
                self.run_pod(pod)
            for job in self.api.items(f"{BATCH}/jobs"):
                self.run_job(job)
        except ApiError as error:
            # An object changed or went meanwhile, or its webhook is not answered for yet. The next round tries again.
            if error.status not in (404, 409, 500):
                raise

    def run_pod(self, pod: Json) -> None:
        path = path_of(CORE, "pods", pod)
        if "deletionTimestamp" in pod["metadata"]:
            self.api.request("DELETE", f"{path}?gracePeriodSeconds=0")
            return
        if pod["status"]["phase"] != "Pending" or pod["spec"].get("schedulingGates"):
            return

        if "nodeName" not in pod["spec"]:
            self.api.create(f"{path}/binding", name_of(pod), target={"kind": "Node", "name": NODE})
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": LONG_AGO}
        status = {"phase": "Running", "conditions": [ready], "podIP": POD_ADDRESS, "podIPs": [{"ip": POD_ADDRESS}]}
        self.api.request("PATCH", f"{path}/status", {"status": status})

    def run_job(self, job: Json) -> None:
        images = [container["image"] for container in job["spec"]["template"]["spec"].get("initContainers", [])]
        known = [image for image in images if image in self.images]
        if conditions_of(job) or not known:
            return

        namespace = job["metadata"]["namespace"]
        self.extract(known[0], namespace, name_of(job))

        conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
        status = {"conditions": conditions, "succeeded": 1, "startTime": LONG_AGO, "completionTime": LONG_AGO}
        self.api.request("PATCH", f"{path_of(BATCH, 'jobs', job)}/status", {"status": status})

        # OLM would look again only after five seconds.
        for subscription in self.api.items(f"{OLM}/namespaces/{namespace}/subscriptions"):
            self.wake(path_of(OLM, "subscriptions", subscription))

    def extract(self, image: str, namespace: str, config_map: str) -> None:
        source = self.images[image]
        with tempfile.TemporaryDirectory() as copy:
            # The job copies this much out of the image. The rest of `metadata/` never reaches the cluster.
            shutil.copytree(source / "manifests", f"{copy}/manifests")
            os.mkdir(f"{copy}/metadata")
            shutil.copy(source / "metadata/annotations.yaml", f"{copy}/metadata")

            target = ["-k", os.environ["KUBECONFIG"], "-n", namespace, "-c", config_map]
            command = ["opm", "alpha", "bundle", "extract", "-z", "-m", f"{copy}/", *target]
            variables = os.environ | {"CONTAINER_IMAGE": image}
            extracted = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

        if extracted.returncode == 0:
            return
        for line in extracted.stderr.splitlines():
            if "error loading manifests" in line:
                raise Rejected("opm", line)
        raise Undecided(f"opm alpha bundle extract failed: {extracted.stderr[-500:]}")

    def wake(self, path: str) -> None:
        """Has OLM look at an object again."""
        self.api.unless_gone("PATCH", path, {"metadata": {"labels": {"woken": str(time.time_ns())}}})

    def answer_for_services(self) -> None:
        wanted = self.listeners()
        for listener in self.backends.keys() - wanted:
            self.backends.pop(listener).close()
        if not wanted:
            return

        csvs = self.api.items(f"{OLM}/clusterserviceversions")
        apis = [api for csv in csvs for api in csv["spec"].get("apiservicedefinitions", {}).get("owned", [])]
        for listener in wanted - self.backends.keys():
            pem = self.directory / "backend.pem"
            pem.write_bytes(listener.key_and_certificate)
            self.backends[listener] = Backend(listener.address, pem, apis)
        for backend in self.backends.values():
            backend.apis = apis

    def listeners(self) -> set[Listener]:
        """One for each port of each Service that OLM has made a certificate for."""
        listeners = set()
        for service in self.api.items(f"{CORE}/services"):
            address = service["spec"].get("clusterIP", "None")
            if address == "None" or not name_of(service).endswith("-service"):
                continue

            secret = self.api.unless_gone("GET", f"{path_of(CORE, 'secrets', service)}-cert")
            if secret is None or "olmCAKey" not in secret.get("data", {}):
                continue

            pem = base64.b64decode(secret["data"]["tls.key"]) + base64.b64decode(secret["data"]["tls.crt"])
            for port in service["spec"].get("ports", []):
                listeners.add(Listener((address, port["port"]), pem))
        return listeners
