"""Each text marks its mentions as <words|verdict>. See `verdict` for the letters."""

import re

import pytest

from medmatch.context import Context, qualify, representative
from medmatch.text.document import Span
from medmatch.text.reader import Reader

STATUSES = {"present": "+", "absent": "-", "uncertain": "?"}
LETTERS = {"family": "F", "other": "O", "past": "P", "hypothetical": "H"}
MARKED = re.compile(r"<([^|<>]+)(?:\|([^>]+))?>")

KINDS = {
    "a new statement ends a denial": [
        "No <rash|->, the <itch|+> is unbearable",
        "Denies <cough|->, occasional <wheeze|+>",
        "No prior surgery, admitted with <colic|+>",
        "He never drank and developed <cirrhosis|+> anyway",
        "Patient denies <itch|->, chief complaint <rash|+>",
        "A woman without <diabetes|-> presents with <thirst|+>",
        "no <fever|-> i just feel <dizzy|+>",
        "No <vomiting|->, <no appetite|+>",
        "No <fever|-> (she had a <cold|+>), <chills|-> or <sweats|->",
        "无<发热|->，<咳嗽|+>五天",
        "没有<头痛|-> <恶心|+>",
    ],
    "a denied verb denies no symptom": [
        "The cream is not doing much for the <itch|+>",
        "I didn't take my <migraine|+> tablets",
        "No improvement in <nausea|+>",
        "Without the brace her <limp|+> is obvious",
        "The scan for <headache|+> was negative",
        "I've never felt so <tired|+>",
        "没吃饭<头晕|+>",
        "无明显诱因出现<腹痛|+>",
    ],
    "a denial runs through its list": [
        "Denies <cough|->, gurgling, change in voice, severe <thirst|-> or <rash|->.",
        "She isn't <coughing|->, <sneezing|-> or <wheezing|->",
        "<Clubbing|->, spooning and <pallor|-> were not seen",
        "I asked about <fits|-> and <falls|->, and she denied both",
        "Mother denies <fever|->",
        "The film shows no sign of\n<fracture|->.",
        "Negative for these problems:\n1. <cough|->\n2. <rash|->\nShe is <pale|+>.",
        "否认<胸闷|->、气短及<心悸|->",
        "<咳嗽|->、<流涕|->都没有",
    ],
    "a name keeps its own cue": [
        "<Diabetes without complications|+> and <gout|+>",
        "I <can't sleep|+> and have <no energy|+>",
        "我<没力气|+>",
    ],
    "doubt": [
        "<Abscess|?> cannot be confidently excluded",
        "Probable <gout|?>, <hypertension|+>",
        "Hot knee, ?<sepsis|?>",
        "No features suspicious for <cancer|->",
        "Could it be <shingles|?>?",
        "Can I take aspirin for my <headache|+>?",
        "<肺炎|?>待排",
        "<Cough|+>, probably caused by <reflux|?>",
        "Have you noticed a <rash|?>?",
    ],
    "forms": [
        "<Itch|->: nil <Rash|+>: yes",
        "<Pain|+>: no radiation",
        "<Itch|-> - denied\n<Rash|+> - present",
        "<Itch|-> ...... no",
        "<Itch|->\tN",
        "<Itch|->:\nNo",
        "<Itch|->: [ ] Yes [x] No",
        "☐ <Itch|-> ☑ <Rash|+>",
        "<Itch|-> [ ] <Rash|+> [x]",
        "<itch|-> (-), <rash|+> (+)",
        "+<rash|+> -<itch|->",
        "- <itch|+>\n- <rash|+>",
        "Any <itch|->? No. Any <rash|+>? Yes.",
        "<瘙痒|->：无，<皮疹|+>：有",
    ],
    "what may happen": [
        "Ring us if the baby has <fits|?H>, turns blue, or starts <vomiting|?H>",
        "If you get a <rash|?H>, stop the tablets for your <gout|+>",
        "Statins lower the risk of <stroke|?H>",
        "<Tetanus|?H> booster given",
        "Seek urgent care for:\n- <bleeding|?H>\n\nShe has <anemia|+>.",
        "万一<抽搐|?H>，马上送医",
    ],
    "other people": [
        "Her aunt has <lupus|+F> and I have <acne|+>",
        "<Gout|+F> in his uncle",
        "My dad is 80. He has <angina|+F>.",
        "His dad is 80. He has <angina|+>.",
        "A classmate had <mumps|+O>",
        "His wife noticed a <tremor|+>",
        "Lives with her son and daughter, has <angina|+>",
        "Nobody in the family has <gout|-F>",
        "我爸有<痛风|+F>，我<头晕|+>",
    ],
    "time": [
        "h/o <gout|+P>, now with <fever|+>",
        "A two-week history of <cough|+>",
        "<Measles|+P> and <mumps|+P> in childhood",
        "She has <asthma|+> and had <sepsis|+P> in 2011",
        "The <tremor|+> began three years ago",
        "<Sepsis|+P> in 2011, resolved",
        "I had a <rash|-> but it has cleared up",
        "4/7 history of <cough|+>",
        "The <fever|-> lifted this morning",
        "以前得过<肝炎|+P>，现在<乏力|+>",
    ],
    "sections": [
        "Family history\nMother: <gout|+FP>\nFather: <angina|+FP>\n\nShe has a <cough|+>.",
        "PMH: <gout|+P>. HPI: <cough|+>",
        "FH: <gout|+FP>\n<Cough|+> for a week",
        "## Past history\n<Gout|+P>\n## Wound care\n<Ulcer|+>",
        "Allergies: sulfa (<hives|+P>)",
        "Doctor: Lee\nPatient: Ann\nFamily history:\nMother: <gout|+FP>",
        "既往史：<痛风|+P>。现病史：<咳嗽|+>",
    ],
    "transcripts": [
        "Nurse: Any <itch|->?\nPt: Um, I don't think so.",
        "[0:12] Dr. Roy: Any <itch|+>? \n[0:15] Ann: Most nights.",
        "doctor: do you have a <rash|-> patient: nope",
        "Doctor: Any <itch|->? Any <rash|+>?\nPatient: No. Yes.",
        "Doctor: Any <itch|-> or <rash|+>?\nPatient: Only the <rash|+>.",
        "Doctor: Any <itch|?> or <rash|+>?\nPatient: Yes, a <rash|+>.",
        "Doctor: So no <itch|->?\nPatient: Correct.",
        "Doctor: Is the <itch|+> worse at night?\nPatient: No.",
        "Doctor: Do you drink? This is <gout|+>.\nPatient: No.",
        "Doctor: Any <syncope|->?\nPatient: What's that?\nDoctor: Passing out.\nPatient: Never.",
        "Doctor: Is your son <wheezing|+>?\nFather: He is. I have <asthma|+F> too.",
        "Dr: Any family history?\nPatient: <Gout|+FP>.\nDr: How about <TB|-FP>?\nPatient: No.",
        "王医生：孩子<咳嗽|+>几天了？<发烧|->吗？\n家长：没有。",
        "Doctor: Any <itch|->?\nPatient: An <itch|?>? No.",
        "Doctor: Any <itch|->?\nPatient: No. My son has an <itch|+F>.",
        "Doctor: Any past history?\nPatient: I've got <gout|+>.",
        "Doctor: For instance <cramps|->?\nPatient: Mm, no.",
        "Doctor: How so?\nPatient: I don't have, uh, any, um, <itch|->.",
    ],
    "speakers on lines of their own": [
        "Nurse\nAny <itch|->?\nPatient\nNo\nNurse\nAny <rash|+>?\nPatient\nYes",
        "Dr. Roy  12:04\nAny <itch|->?\n\nAnn Bell  12:09\nNone.",
        "[0:12] Midwife\nAny <bleeding|->?\n[0:15] Client\nNot so far.",
        "医生\n<发烧|->吗？\n患者\n没有。",
        "Family history\nMother\n<gout|+FP>\nFather\n<angina|+FP>",
    ],
    "illness in general": [
        "Is <impetigo|?H> contagious?",
        "Is my <impetigo|+> contagious?",
        "how is <gout|?H> treated",
        "What is <lupus|?H>?",
        "What is the dose for <gout|+>?",
        "<Cough|+> all week, what could be the cause?",
        "The signs of <sepsis|?H> include <rigors|?H> and <confusion|?H>",
        "Can children get <gout|?H>?",
        "Is still <wheezing|+> and usually worse at night",
        "Doctor: Are there signs of <jaundice|->?\nPatient: No.",
        "Levels over the week showed <hypokalemia|+>",
        "Her symptoms include <rigors|+>",
        "Signs of <sepsis|-> were absent",
        "<Eczema|?H> is more common in winter",
        "Levels above 7 point to <diabetes|?H>",
        "Jo Bell\n<Epilepsy|?H> Specialist Nurse",
        "<水痘|?H>会传染吗",
        "什么是<痛风|?H>",
        "<咳嗽|+>是什么原因",
        "老是<头晕|+>，这算<贫血|?>吗",
    ],
    "tests": [
        "Swab sent for <chlamydia|?>",
        "The <malaria|?> test is tomorrow",
        "The <malaria|-> test was negative",
        "The test for <malaria|+> came back positive",
        "Blood tests for her <anemia|+>",
        "He had <angina|+> during the test",
    ],
    "words that look like cues": [
        "<Fever|+> since the booster",
        "Up to date with <tetanus|?H>",
        "Investigations for <lupus|?> were sent",
        "The criteria for <sepsis|-> were not met",
        "A <seizure|?>-like episode",
        "I had side effects like <nausea|+>",
        "Possible side effects, such as <nausea|?H>",
        "She does not appear <jaundiced|->",
        "My main worry is that I feel <dizzy|+>",
        "Doctor: Does <gout|-F> run in your family? Patient: No.",
        "No <rash|-> (ongoing <back pain|+>)",
    ],
    "a surname": [
        "Ask Mr <Addison|?OH> about the <rash|+>",
        "Prof. Ann <Graves|?OH> agrees",
        "Kind regards, Helen <Paget|?OH>",
        "Hi Sam <Cough|+> is worse",
        "Dr Lee suspects <Graves|?>",
        "Known MS. <Tremor|+> is new",
    ],
    "tables": [
        "Sign    No    Yes\n<Itch|->    x\n<Rash|+>          x",
        "|Sign|Yes|No|\n|---|---|---|\n|<Itch|->||✓|\n|<Rash|+>|✓||",
        "<Itch|->\t<Rash|+>\t<Gout|?>\nN\tY\tunknown",
        "<Itch|->\nNo\n<Rash|+>\nYes",
        "Sign\tCase 1\n<Itch|->\t-\n<Rash|+>\t+",
        "  \nSign    Yes   No\r\n------\r\n<Itch|->          x",
        "Problem | Resolved\n<Itch|+> | no",
        "Problem | Present\n<Itch|-> | no",
    ],
    "messages": [
        "❌ <itch|->\n✅ <rash|+>",
        "no <itch|-> 😊 <rash|+> still there",
        "nvr had <gout|->",
        "no <itch|-> just <dizzy|+>",
        "my gf has <mumps|+O> n i got a <rash|+>",
    ],
}


def parsed(marked, turn=0):
    text, spans, reached = "", [], 0
    for mention in MARKED.finditer(marked):
        text += marked[reached : mention.start()]
        spans.append(Span(turn, ((len(text), len(text) + len(mention[1])),)))
        text += mention[1]
        reached = mention.end()
    return text + marked[reached:], spans


def contexts_of(marked, rules=()):
    text, spans = parsed(marked)
    return qualify(Reader(rules)(text), spans)


def verdict(context):
    return STATUSES[context.status] + LETTERS.get(context.subject, "") + LETTERS.get(context.time, "")


@pytest.mark.parametrize(("kind", "marked"), [(kind, text) for kind in KINDS for text in KINDS[kind]])
def test_each_mention_gets_its_verdict(kind, marked):
    assert list(map(verdict, contexts_of(marked))) == [wanted for _, wanted in MARKED.findall(marked)]


def test_a_cue_may_need_a_later_word(tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[[cues]]\nstatus = "uncertain"\nbefore = ["pending"]\nphrases = ["film of"]')
    texts = ["Film of <fracture> pending", "Film of <fracture>, bed pending"]
    assert [verdict(contexts_of(text, [rules])[0]) for text in texts] == ["?", "+"]


def test_the_cue_and_the_section_are_reported():
    denied, listed, plain = contexts_of("ROS: DENIES <cough>\nFam Hx: <gout>\n<Rash> today")
    assert (denied.section, denied.cue) == ("review_of_systems", "DENIES")
    assert (listed.section, listed.cue) == ("family_history", "Fam Hx")
    assert plain == Context()


@pytest.mark.parametrize(
    ("text", "pieces"), [("My sugar is not high", ((3, 8), (16, 20))), ("头不痛", ((0, 1), (2, 3)))]
)
def test_a_cue_between_pieces_counts(text, pieces):
    assert qualify(Reader()(text), [Span(0, pieces)])[0].status == "absent"


def test_a_denial_in_a_name_still_denies_a_mention_nested_after_it():
    spans = [Span(0, ((17, 21),)), Span(0, ((0, 21),)), Span(0, ((0, 8),))]
    contexts = qualify(Reader()("Migraine without aura"), spans)
    assert list(map(verdict, contexts)) == ["-", "+", "+"]


@pytest.mark.parametrize(
    ("evidence", "status"),
    [
        ("no fever", "absent"),
        ("the rash is gone", "absent"),
        ("no appetite", "present"),
        ("a rash", "present"),
    ],
)
def test_a_cue_counts_within_rough_evidence(evidence, status):
    span = Span(0, ((0, len(evidence)),))
    assert qualify(Reader()(evidence), [span], rough={span})[0].status == status


@pytest.mark.parametrize(
    ("asker", "answerer"), [("doctor", "patient"), ("Triage nurse", "mum"), ("Bo", "Al")]
)
def test_turns_may_have_any_role(asker, answerer):
    question, spans = parsed("Any <rash>?", turn=1)
    turns = [(answerer, "Yes, hello."), (asker, question), (answerer, "Not at all.")]
    document = Reader()([{"role": role, "content": content} for role, content in turns])
    assert qualify(document, spans) == [Context("absent", cue="Not")]


@pytest.mark.parametrize(
    ("marked", "index"),
    [
        ("Her aunt has <gout>. She has no <gout>.", 1),
        ("<Gout> in 2001. No <gout> now.", 1),
        ("Call if <gout> recurs. <Gout> in 2001.", 1),
        ("<Pain> on walking. No <pain> at rest.", 0),
        ("No <pain> at first. Then <pain>.", 1),
        ("Treated for <sepsis>. <Sepsis> was later ruled out.", 1),
        ("A <rash> came. The <rash> has gone. Now a new <rash>.", 2),
        ("Doctor: Any <seizures>?\nPatient: My <fits> were in childhood.", 1),
        ("Doctor: Any <rash>?\nPatient: No.\nDoctor: A <rash> would worry me.", 0),
        ("Doctor: Any <rash>?\nPatient: No.\nDoctor: I can see a <rash> here.", 1),
        ("Doctor: Any <rash>?\nPatient: Not now.\nDoctor: How long did the <rash> last?", 1),
        ("Call if <gout> develops. Her aunt has <gout>.", 1),
    ],
)
def test_an_entry_speaks_for_the_mention_that_matters_most(marked, index):
    assert representative(contexts_of(marked)) == index
