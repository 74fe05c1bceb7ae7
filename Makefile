PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test benchmark

demo: .venv/run
	$(BIN)/motewatch demo

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadfile

benchmark: .venv/benchmark
	$(BIN)/python -m benchmarks > docs/speed.md

# Each stamp file stands for a set of installed packages. Dependency groups need pip 25.1.
.venv/run: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/benchmark: .venv/run
	$(BIN)/pip install --quiet --editable '.[all]' --group $(@F)
	touch $@
