import pytest

from medmatch import Detector

MEDICINES = """apixaban aspirin bisoprolol cefalexin clopidogrel codeine digoxin doxycycline furosemide
hydrochlorothiazide ibuprofen insulin lisinopril metformin naproxen paracetamol penicillin prednisolone
warfarin 阿司匹林 布洛芬 华法林 gentamicin salbutamol 青霉素 二甲双胍""".split()
CONDITIONS = """asthma cough diarrhea dizziness fever headache nausea pain rash swelling tonsillitis 咳嗽 发热
疼痛 头晕""".split()


@pytest.fixture(scope="package")
def detector():
    """Plain lists have no slots, so the kinds of these terms come from their names."""
    return Detector(terms=[*MEDICINES, *CONDITIONS, "chest pain", "heart failure", "zubrinex"])


@pytest.fixture
def details(detector):
    """Return the values of the attributes of each term's first mention. A list is a doctor's dialogue."""

    def read(text):
        if isinstance(text, list):
            text = [{"role": ("doctor", "patient")[n % 2], "content": one} for n, one in enumerate(text)]
        return {
            finding["term"]: {
                name: one["value"] for name, one in finding["mentions"][0]["attributes"].items()
            }
            for finding in detector(text)
        }

    return read
