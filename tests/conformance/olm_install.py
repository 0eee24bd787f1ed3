"""Takes one case through a Subscription, in a namespace of its own."""

import json
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import olm_refusals as refusals
from olm_api import APPS, CORE, OLM, OLM_V1, ApiError, Json, Undecided, name_of, path_of
from olm_catalog import Bundle, catalog_of, render, served
from olm_node import Node
from olm_refusals import Complaint, Rejected
from olm_rig import Rig
from olm_stand_ins import INSTALL_MODES

POLL_SECONDS = 0.5
TIMEOUT_SECONDS = 120
# A CSV that OLM installs again and again may pass through Succeeded.
SETTLE_SECONDS = 1
# OLM gives up on unmet requirements within seconds, and then waits for minutes.
WAKE_SECONDS = 4


class Install:
    def __init__(self, rig: Rig, node: Node, namespace: str) -> None:
        self.rig = rig
        self.api = rig.api
        self.node = node
        self.namespace = namespace
        self.olm = f"{OLM}/namespaces/{namespace}"
        self.remarks: list[str] = []

        # What must be removed afterwards.
        self.namespaces: list[str] = []
        self.stored: list[str] = []
        self.servers = ExitStack()

    def run(self, directory: Path, previous_directory: Path | None) -> None:
        """Returns if the bundle installs. Otherwise it raises `Rejected` or `Undecided`."""
        bundle = self.render(directory, "latest")
        if previous_directory is None:
            self.offer(bundle, None)
            self.subscribe(bundle, "latest")
            self.wait_for(bundle)
            return

        try:
            previous = self.render(previous_directory, "earlier")
        except Rejected as rejection:
            raise Undecided(f"the previous version does not render: {rejection}") from rejection

        self.offer(bundle, previous)
        self.subscribe(previous, "earlier")
        try:
            self.wait_for(previous)
        except Rejected as rejection:
            raise Undecided(f"the previous version does not install: {rejection}") from rejection

        self.store_examples(previous)
        self.api.request("PATCH", f"{self.olm}/subscriptions/subscription", {"spec": {"channel": "latest"}})
        self.wait_for(bundle, replaced=previous)

    def render(self, directory: Path, tag: str) -> Bundle:
        image = f"localhost/{self.namespace}:{tag}"
        self.node.images[image] = directory
        return render(directory, image)

    def offer(self, bundle: Bundle, previous: Bundle | None) -> None:
        groups = {group["name"] for group in self.api.request("GET", "/apis")["groups"]}
        built_in = {group for group in groups if group.endswith(".k8s.io") or group == "operators.coreos.com"}
        directory = Path(self.servers.enter_context(tempfile.TemporaryDirectory()))
        address = self.servers.enter_context(served(catalog_of(bundle, previous, built_in), directory))

        self.create_namespace(self.namespace)
        self.create(self.olm, "CatalogSource", "catalog", {"sourceType": "grpc", "address": address})

        # A Subscription that came sooner would fail to resolve at first.
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self.is_catalog_connected():
            self.rig.new_log_lines()
            if time.monotonic() > deadline:
                raise Undecided("OLM did not connect to the catalog")
            time.sleep(POLL_SECONDS)

    def is_catalog_connected(self) -> bool:
        status = self.api.request("GET", f"{self.olm}/catalogsources/catalog").get("status", {})
        return bool(status.get("connectionState", {}).get("lastObservedState") == "READY")

    def subscribe(self, bundle: Bundle, channel: str) -> None:
        targets = self.target_namespaces(bundle)
        for target in targets:
            if target != self.namespace:
                self.create_namespace(target)
        self.create(f"{OLM_V1}/namespaces/{self.namespace}", "OperatorGroup", "group", {"targetNamespaces": targets})

        source = {"source": "catalog", "sourceNamespace": self.namespace}
        self.create(
            self.olm, "Subscription", "subscription", {"name": bundle.entry["package"], "channel": channel, **source}
        )

    def target_namespaces(self, bundle: Bundle) -> list[str]:
        """Those of the first install mode that the bundle supports."""
        targets = {
            "OwnNamespace": [self.namespace],
            "AllNamespaces": [],
            "SingleNamespace": [f"{self.namespace}-a"],
            "MultiNamespace": [f"{self.namespace}-a", f"{self.namespace}-b"],
        }
        supported = [mode.get("type") for mode in bundle.csv["spec"].get("installModes") or [] if mode.get("supported")]
        for mode in INSTALL_MODES:
            if mode in supported:
                return targets[mode]
        return [self.namespace]

    def create_namespace(self, name: str) -> None:
        self.api.create(f"{CORE}/namespaces", name)
        self.namespaces.append(name)

    def create(self, prefix: str, kind: str, name: str, spec: Json) -> None:
        api_version = prefix.removeprefix("/apis/").partition("/namespaces/")[0]
        self.api.create(f"{prefix}/{kind.lower()}s", name, apiVersion=api_version, kind=kind, spec=spec)

    def store_examples(self, bundle: Bundle) -> None:
        """Stores the examples of the bundle's own CRDs, for an upgrade to meet."""
        crds = [item["spec"] for item in bundle.objects if item.get("kind") == "CustomResourceDefinition"]
        for example in json.loads(bundle.annotation("alm-examples") or "[]"):
            for crd in crds:
                if example["apiVersion"].startswith(f"{crd['group']}/") and example["kind"] == crd["names"]["kind"]:
                    self.store(example, crd)

    def store(self, example: Json, crd: Json) -> None:
        scope = f"/namespaces/{self.namespace}" if crd["scope"] == "Namespaced" else ""
        collection = f"/apis/{example['apiVersion']}{scope}/{crd['names']['plural']}"
        example["metadata"].pop("namespace", None)

        self.node.work()
        try:
            created = self.api.request("POST", collection, example)
        except ApiError as error:
            if error.status >= 500:
                raise
            # No user could have stored it either.
            self.remarks.append(f"An example of the previous version could not be stored: {error}")
            return
        self.stored.append(f"{collection}/{name_of(created)}")

    def wait_for(self, bundle: Bundle, replaced: Bundle | None = None) -> None:
        started = time.monotonic()
        last_unsettled = started
        last_woken = started
        first_seen: dict[str, float] = {}
        logged: list[Complaint] = []

        while True:
            time.sleep(POLL_SECONDS)
            self.node.work()
            logged += refusals.in_log(self.rig.new_log_lines(), self.namespace)
            state = State(self, bundle)
            now = time.monotonic()

            reported = state.complaints()
            is_installed = state.is_installed(replaced)
            complaints = reported + ([] if is_installed else logged[-1:])
            lasting = [complaint for complaint in complaints if not complaint.is_passing()]
            first_seen = {complaint.source: first_seen.get(complaint.source, now) for complaint in lasting}
            for complaint in lasting:
                if complaint.stands_after(now - first_seen[complaint.source]):
                    raise complaint.rejection()

            if lasting or not is_installed:
                last_unsettled = now
            elif now - last_unsettled > SETTLE_SECONDS:
                for name in sorted(state.csvs.keys() - {bundle.name}):
                    self.remarks.append(f"The stand-in {name} was installed with it.")
                return

            if now - started > TIMEOUT_SECONDS:
                raise Undecided(f"no verdict in {TIMEOUT_SECONDS} seconds: {state.summary()} {complaints}")
            if now - last_woken > WAKE_SECONDS:
                last_woken = now
                for csv in state.csvs.values():
                    if csv.get("status", {}).get("phase") in ("Pending", "Failed"):
                        self.node.wake(path_of(OLM, "clusterserviceversions", csv))


class State:
    """What the namespace holds at one moment."""

    def __init__(self, install: Install, bundle: Bundle) -> None:
        api = install.api
        self.wanted = bundle.name
        self.subscription = api.request("GET", f"{install.olm}/subscriptions/subscription")
        self.plans = api.items(f"{install.olm}/installplans")
        self.csvs = {name_of(csv): csv for csv in api.items(f"{install.olm}/clusterserviceversions")}
        self.deployments = api.items(f"{APPS}/namespaces/{install.namespace}/deployments") if self.csvs else []

    def is_installed(self, replaced: Bundle | None) -> bool:
        if replaced and replaced.name in self.csvs:
            return False
        return self.are_plans_complete() and self.csv_status().get("phase") == "Succeeded"

    def are_plans_complete(self) -> bool:
        return all(plan.get("status", {}).get("phase") == "Complete" for plan in self.plans)

    def csv_status(self) -> Json:
        return dict(self.csvs.get(self.wanted, {}).get("status", {}))

    def complaints(self) -> list[Complaint]:
        complaints = list(refusals.of_subscription(self.subscription, self.wanted))
        for plan in self.plans:
            complaints += refusals.of_plan(plan)
        for deployment in self.deployments:
            complaints += refusals.of_deployment(deployment)

        # Until then, the CSV lacks what the plan has yet to make.
        if self.are_plans_complete() and self.wanted in self.csvs:
            complaints += refusals.of_csv(self.csvs[self.wanted], self.deployments)
        return complaints

    def summary(self) -> str:
        plans = [plan.get("status", {}).get("phase") for plan in self.plans]
        csv = [self.csv_status().get(key) for key in ("phase", "reason", "message")]
        return f"Subscription {self.subscription.get('status', {}).get('state')}, plans {plans}, CSV {csv}"
