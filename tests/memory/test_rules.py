"""Rules that check what a commit adds."""

import pytest

from tests.samples import class_rule, know

REFUSAL = """\
src/a.tsx:2: breaks the rule no-class-components
Error: Task violates governance rule "No class components"
Rule enforcement: strict
Description: Use only functional components
Memory reference: no-class-components
"""


def test_a_strict_rule_stops_only_what_is_added(repo):
    repo.write("src/old.tsx", "class Old extends Component {}\n")
    repo.commit()
    class_rule(repo)
    repo.commit()
    repo.git("mv", "src/old.tsx", "src/moved.tsx")
    repo.write("docs/a.tsx", "class A extends Component {}\n")
    repo.commit()
    repo.write("src/a.tsx", "++ x\nclass A extends React.Component {}\n")
    assert repo.commit(status=1).said == REFUSAL
    repo.git("switch", "-qc", "side")
    repo.commit("--no-verify")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    repo.commit()


def test_advisory_names_and_prose_rules(repo):
    know(repo, "kebab", "rule", "names: '^[a-z-]+\\.py$'\npaths: [src/]")
    know(repo, "kind", "rule", "enforcement: strict")
    repo.commit()
    repo.write("src/Größe x.py", "")
    repo.write("src/fine-name.py", "")
    assert repo.commit().said.startswith("src/Größe x.py: breaks the rule kebab\nWarning:")
    result = repo.json("rules", "--range", "HEAD^..HEAD")
    assert ([item["passed"] for item in result["governanceValidation"]], result["notChecked"]) == ([False], ["kind"])


@pytest.mark.parametrize("fault", ["paths: ['docs\\']", "paths: ['[z-a]']", "names: '('"])
def test_a_bad_rule_is_named_and_costs_only_itself(repo, fault):
    class_rule(repo)
    know(repo, "bad", "rule", f"forbid: TODO\n{fault}")
    repo.write("src/a.tsx", "extends Component\n")
    said = repo.commit(status=1).said
    assert "knowledge/bad.md is skipped" in said and "No class components" in said


def test_a_pattern_that_backtracks_is_given_up_on_and_never_called_passed(bare):
    know(bare, "slow", "rule", "enforcement: strict\nforbid: '^(a|aa)+\\1$'")
    bare.write("a.txt", "a" * 200 + "b\n")
    bare.git("add", "-A")
    done = bare.cli("rules", status=1)
    assert "the rule slow was not checked" in done.stderr and "passed" not in done.stdout


def test_the_whole_of_a_long_line_is_checked(bare):
    class_rule(bare)
    bare.write("src/a.tsx", "x;" * 50_000 + "extends Component\n")
    bare.git("add", "-A")
    assert "src/a.tsx:1: breaks" in bare.cli("rules", status=1).stdout
