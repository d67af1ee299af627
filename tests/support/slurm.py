"""A Slurm cluster of one node, with its own munge, in a private folder and on the loopback interface alone."""

import contextlib
import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from long_bakes import wait_until

CONFIGURATION = """ClusterName=kiln
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MaxArraySize=3
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=3
PartitionName=bakes Nodes={host} Default=YES State=UP
"""


def host_is_loopback():
    """Slurm listens on the address of the machine's name, and can be told no other."""
    try:
        return ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback
    except OSError:
        return False


def free_ports(count):
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Cluster:
    def __init__(self, folder):
        self.folder, self.ports = folder, free_ports(2)
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        host = socket.gethostname().split(".")[0]
        text = CONFIGURATION.format(host=host, ports=self.ports, user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(text)

    def run(self, *command):
        done = subprocess.run(list(map(str, command)), env=os.environ | self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def states(self, job):
        return self.run("squeue", "--noheader", "--array", "--states=all", "--format=%T", f"--jobs={job}").split()

    def wait_until_idle(self):
        wait_until(lambda: not self.run("squeue", "--noheader"), pause=0.5)

    def process_running(self, program):
        """The id of a process that one of this cluster's jobs runs `program` in, or None."""
        mark = f"SLURM_CONF={self.env['SLURM_CONF']}\0".encode()
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "exe").readlink() == program and mark in (process / "environ").read_bytes():
                    return int(process.name)
        return None

    def listening_addresses(self):
        """As the kernel writes them: 127.0.0.1 is 0100007F on a little-endian machine."""
        tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
        rows = [line.split() for path in tables for line in path.read_text().splitlines()[1:]]
        ends = [row[1].split(":") for row in rows if row[3] == "0A"]
        return [address for address, port in ends if int(port, 16) in self.ports]

    @contextlib.contextmanager
    def daemon(self, name, *arguments):
        program = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
        assert program, f"{name} is missing: run scripts/packages test"
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen([program, *arguments], env=os.environ | self.env, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            process.wait()
            print((self.folder / f"{name}.log").read_text())


@contextlib.contextmanager
def private_cluster():
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kiln-")))  # short enough for sockets
        cluster = Cluster(folder)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        paths = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
        # Without --force, munged wants a socket that every user can reach.
        stack.enter_context(cluster.daemon("munged", "--foreground", "--force", *paths))
        wait_until((folder / "munge.socket").exists)
        stack.enter_context(cluster.daemon("slurmctld", "-D"))
        stack.enter_context(cluster.daemon("slurmd", "-D"))
        wait_until(lambda: len(cluster.listening_addresses()) == 2, pause=0.1)
        stack.callback(cluster.wait_until_idle)
        stack.callback(cluster.run, "scancel", "--partition=bakes")
        yield cluster
