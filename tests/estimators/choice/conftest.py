import pandas as pd
import pytest


@pytest.fixture(scope="session")
def swissmetro(data):
    return pd.read_csv(data / "choice/swissmetro.dat", sep="\t")


@pytest.fixture(scope="session")
def travelmode(data):
    return pd.read_csv(data / "choice/travelmode.csv", sep=";")


@pytest.fixture(scope="session")
def optima(data):
    return pd.read_csv(data / "choice/optima.dat", sep="\t")
