"""Runs cfn-lint on each {"Path", "Parameters"} of a JSON list on standard input.

One process does them all, since the linter takes seconds to load. It prints a
list of findings for each.
"""

import json
import sys

from cfnlint.api import lint_by_config

findings = []
for job in json.load(sys.stdin):
    config = {"templates": [job["Path"]], "regions": ["us-east-1"]}
    if job["Parameters"]:
        config["parameters"] = [job["Parameters"]]
    findings.append([f"{m.rule.id} line {m.linenumber}: {m.message}" for m in lint_by_config(config)])
json.dump(findings, sys.stdout)
