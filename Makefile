# The published bundles, the recorded verdicts and their scorer. Only `conformance` and `bench` need them.
SHARED ?= ../shared
SUITES = reference corpus cluster corpus-cluster render
BUNDLE = target/release/bundle
# The target that makes BUNDLE. Set it to nothing for a binary that is there already.
BUILD = release
PREFIX ?= /usr/local
NAME ?= bundle
PYTHON = target/venv/bin/python
QUICK = --no-default-features --features cli
FUZZ_SECONDS ?= 180
INVARIANTS ?= yaml layer catalog authored reference range selector
export PATH := $(PATH):$(CURDIR)/target/tools/bin:$(CURDIR)/target/conda/bin

.PHONY: demo install test check docs promises conformance with-corpus with-cluster bench fuzz release packaged test-tools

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

# Without the feature `cluster`, which is slow to build. `conformance` tests it, on a real API server.
test: test-tools
	cargo test --locked $(QUICK)

check: target/venv/ready target/conda/ready
	cargo fmt --check
	rustfmt --check --edition 2024 .fuzz/invariant.rs
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --no-default-features --features registry --lib -- -D warnings
	cargo clippy --locked --no-default-features --lib --examples -- -D warnings
	! cargo tree --locked --no-default-features --edges normal | grep -E ' (tokio|reqwest|hyper|rustls) '
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps --quiet
	$(PYTHON) -m ruff check --no-cache --line-length 120 --select E,F,B,I,UP,ANN scripts benches
	$(PYTHON) -m ruff format --no-cache --line-length 120 --check scripts benches
	$(PYTHON) -m mypy --strict --cache-dir target/mypy scripts benches
	shellcheck .ci/run scripts/*.sh
	actionlint
	cargo deny --locked check licenses bans

docs:
	cargo run --locked --quiet $(QUICK) -- rules -o markdown > docs/rules.md

# Records what is new in tests/promises. Nothing is ever taken out.
promises: test-tools
	RECORD_PROMISES=1 cargo test --locked $(QUICK) --lib --test it goes_away

# The two halves share nothing, so `-j2` may run them side by side.
conformance: with-corpus with-cluster
with-corpus with-cluster: $(BUILD) test-tools target/venv/ready target/conda/ready

with-corpus:
	for suite in $(SUITES); do $(SHARED)/check $$suite $(BUNDLE) || exit 1; done
	$(PYTHON) scripts/conformance.py $(BUNDLE) "$$($(SHARED)/check unpack)"

with-cluster:
	$(PYTHON) scripts/installation.py $(BUNDLE)
	$(PYTHON) scripts/signatures.py $(BUNDLE)
	$(PYTHON) scripts/preflight.py $(BUNDLE) $(SHARED)/corpus/olm-crds
	$(PYTHON) scripts/cluster.py $(BUNDLE) $(SHARED)/corpus/olm-crds

bench: $(BUILD) test-tools target/conda/ready
	PYTHONPATH=scripts python3 benches/compare.py $(BUNDLE) "$$($(SHARED)/check unpack)" $(PARTS)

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

# Installs from the crate's package, outside the checkout, into target/packaged.
packaged:
	scripts/install-package.sh

test-tools:
	@scripts/test-tools.sh

target/venv/ready:
	python3 -m venv target/venv
	$(PYTHON) -m pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 jsonschema types-jsonschema
	touch $@

target/conda/ready: Makefile
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches the peer programs." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(CURDIR)/target/conda --channel conda-forge \
		crane oras cosign shellcheck actionlint cargo-deny etcd openssl kubernetes-server=1.34 kubernetes-client=1.34
	touch $@
