"""A control plane with OLM, in a network namespace that has only loopback."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from olm_api import CORE, CRDS, Api, Json, Undecided, name_of
from olm_stand_ins import schemaless_crd
from servers import SERVICE_RANGE, api_server, wait_for

CONTROLLERS = "deployment,replicaset,endpointslice,garbagecollector,namespace,serviceaccount,clusterrole-aggregation"

CONSOLE_KINDS = ["ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample"]
# Kinds that OLM watches or installs, and whose CRDs come from elsewhere. Any content is accepted for them.
OTHER_KINDS = {
    ("operators.coreos.com", "Cluster"): ["OLMConfig", "Operator"],
    ("monitoring.coreos.com", "Namespaced"): ["PodMonitor", "PrometheusRule", "ServiceMonitor"],
    ("autoscaling.k8s.io", "Namespaced"): ["VerticalPodAutoscaler"],
    ("console.openshift.io", "Cluster"): CONSOLE_KINDS,
}


class Program:
    """A running program and its log."""

    def __init__(self, command: list[str], log: Path) -> None:
        self.name = command[0]
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self.log = log.open(errors="replace")

    def new_lines(self) -> list[str]:
        return self.log.read().splitlines()

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.log.close()


class Rig(NamedTuple):
    api: Api
    directory: Path
    programs: list[Program]

    def new_log_lines(self) -> list[str]:
        lines: list[str] = []
        for program in self.programs:
            has_ended = program.has_ended()
            logged = program.new_lines()
            if has_ended:
                panics = [line for line in logged if "panic" in line]
                raise Undecided(f"{program.name} crashed: {panics[:2] or logged[-2:]}")
            lines += logged
        return lines


def prepare_network() -> None:
    """Stops unless loopback is the only interface, since OLM and opm listen on all of them."""
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise SystemExit(f"The servers need a network namespace with only loopback. This one has {interfaces}.")

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # So that the harness can answer at the address of any Service.
    subprocess.run(["ip", "route", "add", "local", SERVICE_RANGE, "dev", "lo"], check=True)


@contextmanager
def running_rig(olm_crds: Path) -> Iterator[Rig]:
    prepare_network()

    with ExitStack() as stack:
        cluster = stack.enter_context(api_server(flags=["--enable-priority-and-fairness=false", "--profiling=false"]))
        api = Api(cluster)
        create_crds(api, olm_crds)
        api.create(f"{CORE}/namespaces", "olm")

        # OLM's metrics would take this port on every address, and a webhook may need it. It runs on without them.
        stack.enter_context(socket.create_server(("127.0.0.1", 8080)))

        programs = []
        for command in commands(cluster.directory / "admin.kubeconfig"):
            program = Program(command, cluster.directory / f"{command[0]}.log")
            stack.callback(program.close)
            programs.append(program)

        yield Rig(api, cluster.directory, programs)


def create_crds(api: Api, olm_crds: Path) -> None:
    subprocess.run(["kubectl", "create", "--validate=false", "-f", olm_crds], check=True, stdout=subprocess.DEVNULL)

    present = {name_of(crd) for crd in api.request("GET", CRDS)["items"]}
    for crd in other_crds():
        if name_of(crd) not in present:
            api.request("POST", CRDS, crd)

    wait_for(["kubectl", "wait", "--for=condition=Established", "crd", "--all"])


def other_crds() -> Iterator[Json]:
    for (group, scope), kinds in OTHER_KINDS.items():
        for kind in kinds:
            yield schemaless_crd(f"{kind.lower()}s.{group}", kind, ["v1"], scope)


def commands(kubeconfig: Path) -> list[list[str]]:
    controller_manager = [
        "kube-controller-manager",
        f"--kubeconfig={kubeconfig}",
        f"--controllers={CONTROLLERS}",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    # `olm` reads KUBECONFIG. Neither has an OpenShift ClusterOperator to report to.
    olm = ["olm", "--namespace=olm", "--writeStatusName=", "--writePackageServerStatusName="]
    catalog = ["catalog", f"--kubeconfig={kubeconfig}", "--namespace=olm", "--writeStatusName="]
    return [controller_manager, olm, catalog]
