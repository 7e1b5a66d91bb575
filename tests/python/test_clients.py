"""The quick part of `make clients`. A client raises on any wrong result."""

import os

import pytest
from clients import Trial, clinfo, piglit


@pytest.fixture
def trial(tmp_path):
    return Trial(os.environ["FERROCL_TEST_PLATFORM"], tmp_path)


def test_clinfo(trial):
    clinfo.run(trial)


def test_piglit_without_its_generated_tests(trial):
    piglit.run(trial, "--exclude-tests", "@(builtin|store|vload|vstore)@")
