# docs/contributing.md says what each target does and needs.

# The published bundles, the recorded verdicts and their scorer. They are not part of this repository.
SHARED ?= ../shared
SUITES = reference corpus cluster corpus-cluster render
V1_SUITES = v1-cases v1-corpus v1-upgrades
AUTHORING_SUITES = generate templates
OPERATORS = "$$($(SHARED)/check unpack)/operators"

# The binary that is installed, scored or timed, and the target that makes it. Set BUILD to nothing for one that exists.
BUNDLE = target/release/bundle
BUILD = release
PREFIX ?= /usr/local
NAME ?= bundle

# The feature `cluster` is slow to build, so everyday work leaves it out.
QUICK = --no-default-features --features cli
export CARGO_FLAGS = $(QUICK)
PROFILE = dev

# With these, one build with every default feature serves the tests, the lints and the conformance suites.
AS_IN_CI = PROFILE=ci CARGO_FLAGS=--profile=ci BUILD= BUNDLE=target/ci/bundle

PYTHON = target/venv/bin/python
SCRIPTS = tests/bench tests/conformance tests/tools
INSTALLS ?= $(SHARED)/conformance/installs
CLUSTERS ?= 2
FUZZ_SECONDS ?= 180
INVARIANTS ?= yaml layer catalog authored reference range selector
export PATH := $(PATH):$(CURDIR)/target/tools/bin:$(CURDIR)/target/conda/bin

.PHONY: demo install test check check-rust check-scripts check-features standalone everything ci-build docs guides promises snapshots \
	conformance with-corpus with-cluster with-peers with-olm olm-programs bench fuzz release tools test-tools

demo:
	cargo run --locked --quiet $(QUICK) -- build fixtures/widget -t localhost/acme/widget-bundle:v1.2.0
	cargo run --locked --quiet $(QUICK) -- validate local:localhost/acme/widget-bundle:v1.2.0

# The pages and completions are written by the installed binary, so that they follow its name.
install: $(BUILD)
	mkdir -p $(addprefix "$(DESTDIR)$(PREFIX)"/,bin share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d)
	install -m 755 $(BUNDLE) "$(DESTDIR)$(PREFIX)/bin/$(NAME)"
	cd "$(DESTDIR)$(PREFIX)" && bin/$(NAME) man-pages share/man/man1 \
		&& bin/$(NAME) completions bash > share/bash-completion/completions/$(NAME) \
		&& bin/$(NAME) completions zsh > share/zsh/site-functions/_$(NAME) \
		&& bin/$(NAME) completions fish > share/fish/vendor_completions.d/$(NAME).fish

test: test-tools
	cargo test --locked $(CARGO_FLAGS)

check: check-rust check-scripts check-features

CLIPPY = cargo clippy --locked --profile $(PROFILE)

# The default features, and the two sets that are quick to compile since they have no network stack.
check-rust: target/conda/ready
	cargo fmt --check
	rustfmt --check --edition 2024 .fuzz/invariant.rs
	$(CLIPPY) --all-targets -- -D warnings
	$(CLIPPY) --no-default-features --lib --examples -- -D warnings
	$(CLIPPY) --no-default-features --features catalog --lib --examples -- -D warnings
	! cargo tree --locked --no-default-features --features catalog --edges normal | grep -E ' (tokio|reqwest|hyper|rustls) '
	cargo deny --locked check licenses bans

# Every other set of features that users can choose must compile by itself too. `--all-features` brings in `aws-lc`.
check-features:
	for features in registry mirror cli; do \
		$(CLIPPY) --no-default-features --features $$features --lib --examples -- -D warnings || exit 1; \
	done
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --profile $(PROFILE) --no-default-features --features mirror --no-deps --quiet
	tests/tools/check-package.sh --profile $(PROFILE) --all-features --bins --examples

check-scripts: target/venv/ready target/conda/ready
	$(PYTHON) -m ruff check --no-cache --line-length 120 --select E,F,B,I,UP,ANN $(SCRIPTS)
	$(PYTHON) -m ruff format --no-cache --line-length 120 --check $(SCRIPTS)
	$(PYTHON) -m mypy --strict --cache-dir target/mypy $(SCRIPTS)
	shellcheck .ci/run .github/*.sh tests/tools/*.sh
	actionlint

# All that a clone can run by itself.
standalone:
	$(MAKE) -j2 ci-build tools
	$(MAKE) -j2 --output-sync $(AS_IN_CI) check test with-peers
	@echo
	@echo "Passed. Left out, since they need published data that is not in this repository:"
	@echo "  make with-corpus   published bundles and catalogs, against the recorded results of other tools"
	@echo "  make with-cluster  the rules, preflight and footprint on a real API server with OLM's CRDs"

# What `.ci/run` runs. Much of it waits for servers, so it takes three jobs to keep two cores busy. The tools are there
# by then, and `--old-file` says so, or make would put off the longest targets, which need them.
everything: $(SHARED)/check
	$(MAKE) -j2 ci-build tools
	$(MAKE) -j3 --output-sync --old-file=tools --old-file=test-tools $(AS_IN_CI) \
		test with-corpus check-rust with-cluster with-peers check-scripts

ci-build:
	cargo test --locked --profile ci --no-run

docs:
	cargo run --locked --quiet $(QUICK) -- manual-pages docs

# Runs the guides' commands, and writes their output into the pages.
guides: test-tools target/conda/ready
	cargo build --locked --quiet $(QUICK)
	python3 tests/conformance/guides.py target/debug/bundle --record

# Records what is new in tests/promises. Nothing is ever taken out.
promises: test-tools
	RECORD_PROMISES=1 cargo test --locked $(QUICK) --lib --test it goes_away

# Accepts changed output. Read `git diff` afterwards.
snapshots: test-tools
	INSTA_UPDATE=always cargo test --locked $(QUICK) --lib --test it snapshots

conformance: with-corpus with-cluster with-peers
with-corpus with-cluster with-peers: $(BUILD) tools
with-corpus with-cluster bench: $(SHARED)/check

with-corpus:
	for suite in $(SUITES); do $(SHARED)/check $$suite $(BUNDLE) || exit 1; done
	$(PYTHON) tests/conformance/installs.py $(BUNDLE) $(SHARED)/check
	for suite in $(V1_SUITES); do $(SHARED)/olm-v1/score.py $$suite $(BUNDLE) --bundles $(OPERATORS) || exit 1; done
	for suite in $(AUTHORING_SUITES); do $(PYTHON) $(SHARED)/authoring/score.py $$suite $(BUNDLE) || exit 1; done
	$(SHARED)/faults/run $(BUNDLE) inputs rules registries bounds mirror editing catalogs messages
	$(PYTHON) tests/conformance/fixes.py $(BUNDLE) $(OPERATORS)
	$(PYTHON) tests/conformance/corpus.py $(BUNDLE) "$$($(SHARED)/check unpack)"

with-cluster:
	$(PYTHON) tests/conformance/cluster.py $(BUNDLE) $(SHARED)/corpus/olm-crds
	$(PYTHON) tests/conformance/preflight.py $(BUNDLE) $(SHARED)/corpus/olm-crds
	$(PYTHON) tests/conformance/extension.py $(BUNDLE) $(SHARED)/olm-v1/open $(OPERATORS)

with-peers:
	$(PYTHON) tests/conformance/installation.py $(BUNDLE)
	$(PYTHON) tests/conformance/release.py $(BUNDLE)
	$(PYTHON) tests/conformance/project.py $(BUNDLE)
	$(PYTHON) tests/conformance/guides.py $(BUNDLE)
	$(PYTHON) tests/conformance/signatures.py $(BUNDLE)
	$(PYTHON) tests/conformance/signing.py $(BUNDLE)

# Not in CI, since nothing here fetches or builds OLM.
with-olm: olm-programs $(SHARED)/check $(BUILD) target/conda/ready
	python3 tests/conformance/with_olm.py $(INSTALLS) $(SHARED)/corpus/olm-crds $(CASES) --binary $(BUNDLE) --jobs $(CLUSTERS) \
		> target/with-olm.jsonl

olm-programs:
	@for program in olm catalog opm; do command -v $$program >/dev/null || { \
		echo "$$program is not on PATH. This target needs \`olm\` and \`catalog\` of Operator Lifecycle Manager v0," >&2; \
		echo "and \`opm\` of operator-registry. It does not fetch them: see docs/contributing.md." >&2; exit 1; }; done

bench: $(BUILD) test-tools target/conda/ready
	PYTHONPATH=tests/conformance python3 tests/bench/compare.py $(BUNDLE) "$$($(SHARED)/check unpack)" $(PARTS)

$(SHARED)/check:
	@echo "$(SHARED) does not hold the published bundles and recorded results. Set SHARED to where they are," >&2
	@echo "or run \`make standalone\`, which does all that does not need them." >&2
	@exit 1

# Needs cargo-fuzz. An input that fails becomes an ordinary test.
fuzz:
	mkdir -p $(addprefix .fuzz/corpus/,yaml layer catalog authored reference range selector)
	cp fixtures/widget/m*/* .fuzz/corpus/yaml
	tar -C fixtures/widget -cf .fuzz/corpus/layer/seed metadata tests
	cp deploy/Containerfile tests/released/*/olm-bundle.toml .fuzz/corpus/authored
	cargo run --locked --quiet $(QUICK) -- render fixtures/widget -o yaml > .fuzz/corpus/catalog/seed
	for name in $(INVARIANTS); do \
		INVARIANT=$$name cargo fuzz run --fuzz-dir .fuzz --target-dir target/fuzz --sanitizer none invariant \
			.fuzz/corpus/$$name -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit 1; \
	done

release:
	cargo build --locked --release

tools: test-tools target/venv/ready target/conda/ready

test-tools:
	@tests/tools/test-tools.sh

target/venv/ready: Makefile
	python3 -m venv target/venv
	$(PYTHON) -m pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 jsonschema types-jsonschema pyyaml types-PyYAML
	touch $@

target/conda/ready: Makefile
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches the peer programs." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(CURDIR)/target/conda --channel conda-forge \
		crane oras cosign kustomize shellcheck actionlint cargo-deny etcd openssl kubernetes-server=1.34 kubernetes-client=1.34
	touch $@
