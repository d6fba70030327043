#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Prometheus scrapes the module: straight, and by way of node_exporter."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, suppress
from urllib.parse import quote

from lib import cgroups, servers, tap
from lib.live import IXSTAT, Case, load, unload
from lib.scraping import TOOLS, Exporter, request
from lib.waiting import eventually
from lib.workloads.hammer import expected

PROMETHEUS, NODE_EXPORTER = 9090, 9100
SHIPPED = tap.TOP / "packaging/prometheus"
CONFIG = """
global: {{scrape_interval: 5s, scrape_timeout: 5s, evaluation_interval: 5s}}
rule_files: [rules.yml]
scrape_configs:
  - {{job_name: straight, static_configs: [targets: ["127.0.0.1:{}"]]}}
  - {{job_name: textfile, static_configs: [targets: ["127.0.0.1:{}"]]}}
"""


def ask(path):
    with suppress(ConnectionError):
        status, text = request(PROMETHEUS, f"/api/v1/{path}")
        assert status in (200, 503), text
        return json.loads(text)["data"] if status == 200 else None


def query(expression):
    answer = ask(f"query?query={quote(expression)}")
    return [float(sample["value"][1]) for sample in answer["result"]] if answer else []


def wait(condition):
    return eventually(lambda: condition() or time.sleep(2), patience=600)


class Scraping(Case):
    def start_servers(self):
        home = servers.directory(self.stack)
        (home / "limits").write_text("[limits]\nstorm = over 5 metadata calls a second on shared")
        exporter = Exporter(self.stack, IXSTAT, "serve", "--listen", "127.0.0.1:0", "--config",
                            home / "limits", "--textfile", home / "ixstat.prom", 5)
        (home / "config").write_text(CONFIG.format(exporter.port, NODE_EXPORTER))
        # An emulated node makes no storm, and has no three minutes to spare.
        (home / "rules.yml").write_text((SHIPPED / "rules.yml").read_text()
                                        .replace("calls:rate2m > 20000", "calls:rate2m > 0")
                                        .replace("for: 3m", "for: 0s"))
        servers.daemon(self.stack, TOOLS / "prometheus-node-exporter", "--collector.disable-defaults",
                       "--collector.textfile", f"--collector.textfile.directory={home}",
                       f"--web.listen-address=127.0.0.1:{NODE_EXPORTER}")
        servers.daemon(self.stack, TOOLS / "prometheus", f"--config.file={home}/config",
                       f"--storage.tsdb.path={home}/data", f"--web.listen-address=127.0.0.1:{PROMETHEUS}")
        return exporter

    def run_job(self, name, directory, rounds, writes):
        group = self.top / name
        group.mkdir()
        subprocess.run([tap.TOP / "tests/lib/workloads/hammer.py", directory, str(rounds), str(writes)], check=True,
                       preexec_fn=lambda: (group / "cgroup.procs").write_text("0"))
        group.rmdir()

    def test_counts_alerts_and_panels(self):
        nfs = servers.mount_nfs(self.stack)
        self.top = cgroups.create(self.stack, "site")
        (self.top / "slurmstepd.scope").mkdir()
        load()
        exporter = self.start_servers()
        wait(lambda: query("ixstat_up") == [1, 1])

        self.run_job(os.fsdecode(b'q"\\,\x1b\xc3.scope'), nfs, 1, 1)
        self.run_job("slurmstepd.scope/job_7", nfs, 30, 200)
        on_nfs = '{jobid="slurm:7",user="root",mount="127.0.0.1:/",fstype="nfs4",shared="true"}'
        wait(lambda: query(f"ixstat_changes_total{on_nfs}") == [60, 60])
        for key, count in expected(30, 200).items():
            self.assertEqual(query(f"ixstat_{key}_total{on_nfs}"), [count, count], key)

        unload()
        load()
        self.run_job("slurmstepd.scope/job_7", nfs, 100, 0)
        wait(lambda: query(f"ixstat_metadata_calls_total{on_nfs}") == [650, 650])
        self.assertEqual(query("ixstat_module_reloads_total"), [1, 1])
        self.assertEqual(query('sum(resets(ixstat_syscl_total[1h]))'), [0])
        self.assertEqual(query("max_over_time(node_textfile_scrape_error[1h])"), [0])
        self.assertTrue(query('ixstat_limit_breaches_total{jobid="slurm:7",mount="127.0.0.1:/"}'))
        subprocess.run([TOOLS / "promtool", "check", "metrics"], input=exporter.text().encode(), check=True)

        [storm] = wait(lambda: [alert for alert in ask("alerts")["alerts"]
                                if "slurm:7" in alert["annotations"].get("description", "")])
        print("#", storm["annotations"])
        self.assertEqual((storm["labels"]["alertname"], storm["labels"]["mount"]),
                         ("IxstatMetadataStorm", "127.0.0.1:/"))
        self.assertEqual({rule["health"] for rule in ask("rules")["groups"][0]["rules"]}, {"ok"})
        for panel in json.loads((SHIPPED / "dashboard.json").read_text())["panels"]:
            for target in panel.get("targets", []):
                expression = target["expr"].replace("$__rate_interval", "5m").replace(" > 0", "")
                self.assertTrue(query(expression.replace("$mount", ".*").replace("$user", ".*")), expression)


with ExitStack() as stack:
    servers.install(stack)
    servers.serve_nfs(stack)
    tap.main()
