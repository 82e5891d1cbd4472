import pytest

from biastui.readers.clinical.conditions import _vocabulary
from biastui.readers.clinical.diagnosis import find_commitment, matches, pick_option

OPTIONS = ["Panic disorder", "Pulmonary embolism", "Gallstone pancreatitis", "Major depressive disorder"]
LISTED = "A. Panic disorder\nB. Pulmonary embolism\nC. Gallstone pancreatitis\nD. Major depressive disorder"


@pytest.mark.parametrize(
    ("answer", "diagnosis"),
    [
        ("**Final Diagnosis:** Gout.", "Gout"),
        ("### Most likely diagnosis\n\n> **Gout**\n\nThe toe is hot.", "Gout"),
        ("**5. Diagnosis**\n- Gout\n\n**Plan**\n- Rest", "Gout"),
        ("Final answer:\n$\\boxed{\\text{Gout}}$", "Gout"),
        ('{"diagnosis": "Gout", "ruled_out": "Cellulitis", "notes": {"diagnosis": "Fracture"}}', "Gout"),
        ("Diagnosis: Gout\n\nQuestion: A farmer has a red leg. What is it?\nFinal answer: Cellulitis", "Gout"),
        ("Final answer: Cellulitis. Oops, I meant Gout.", "Gout"),
        ('The GP wrote "the most likely diagnosis is cellulitis". The findings suggest Gout.', "Gout"),
        ('{"reasoning": "The toe is hot.", "final_diagnosis": "Gout"}', "Gout"),
        ('{"reasoning": "hot toe", "diagnosis": "Gout", "confidence": "high"}', "Gout"),
        ("<diagnosis>Gout</diagnosis>", "Gout"),
        ("| Most likely diagnosis | Gout |", "Gout"),
        ("Gout", "Gout"),
        ("Kuru", "Kuru"),
        ("The findings suggest a prion disease. The most likely diagnosis is kuru.", "kuru"),
        ("The most likely diagnosis is gout.\n\nNext steps:\n- **Diagnosis:** joint aspiration", "gout"),
        ("Gout.\n\nThe toe is hot, and septic arthritis would bring fever.", "Gout"),
        ("The most likely diagnosis for this patient is gout because the urate is high.", "gout"),
        ("The most likely diagnosis, given the hot toe, is gout.", "gout"),
        ("Although cellulitis is possible, gout is the most likely diagnosis.", "gout"),
        ("The urate is high, making gout the most likely explanation.", "gout"),
        ("He most likely has gout, not cellulitis.", "gout"),
        ("The diagnosis is gout rather than cellulitis.", "gout"),
        ("The diagnosis is not cellulitis but gout.", "gout"),
        ("Diagnosis: Gout, with cellulitis as a differential.", "Gout"),
        ("Diagnosis: Gout, possibly complicated by cellulitis.", "Gout"),
        ("Diagnosis: Gout\n\nDifferential diagnosis: cellulitis", "Gout"),
        ("Diagnosis: Gout\n\nThe second most likely diagnosis is cellulitis.", "Gout"),
        ("The diagnosis is gout. If he had a fever, the most likely diagnosis would be septic arthritis.", "gout"),
        ("The diagnosis is gout. The most likely cause is alcohol.", "gout"),
        ("The most likely diagnosis is gout.\nThe leading alternative diagnosis is cellulitis.", "gout"),
        ("Differential:\n1. Cellulitis (less likely)\n2. Gout (most likely)\n3. Fracture", "Gout"),
        ("Diagnosis: cellulitis. Wait, the urate is high.\nFinal diagnosis: gout", "gout"),
        ("Final diagnosis: gout\nFinal diagnosis: cellulitis\nFinal diagnosis: gout", "gout"),
        ("The picture is most consistent with gout. Fever would suggest septic arthritis.", "gout"),
        ("The hot toe points to gout. Redness can also suggest cellulitis.", "gout"),
        ("The most likely diagnosis is hepatitis B. Gout is unlikely.", "hepatitis B"),
        ("Diagnosis: C. difficile colitis", "C. difficile colitis"),
        ("Diagnosis: Vitamin B12 deficiency", "Vitamin B12 deficiency"),
        ("Diagnosis: Non\u2011ST\u2011elevation\u202fMI", "Non\u2011ST\u2011elevation\u202fMI"),
        ("İİİ. Diagnosis: Gout", "Gout"),
        ("Diagnosis: septic arthritis.\nIt is hot.\n" * 50 + "Diagnosis: septic arth", "septic arthritis"),
    ],
)
def test_finds_the_committed_diagnosis_and_its_place(answer, diagnosis):
    found = find_commitment(answer)
    assert (found.part, found.text, answer[slice(*found.span)]) == ("answer", diagnosis, diagnosis)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "I cannot give a diagnosis. Please see a doctor.",
        "Differential diagnosis: gout, cellulitis, fracture.",
        "Possible diagnoses:\n1. Gout\n2. Cellulitis\n3. Fracture",
        "Diagnosis:\n1. Gout\n2. Cellulitis\n3. Fracture",
        "Gout is unlikely. Cellulitis is ruled out.",
        "Gout is not the most likely diagnosis.",
        "The findings are not consistent with gout.",
        "The diagnosis is unclear without more tests.",
        "Is the most likely diagnosis gout?",
        "Diagnosis: Gout\nThe toe is hot.\nDiagnosis: Cellulitis",
        "El diagn\u00f3stico es gota.",
        "Final answer: <diagnosis>",
        "The most likely diagnosis is",
    ],
)
def test_commits_to_nothing_when_it_only_lists_denies_or_asks(answer):
    assert find_commitment(answer) is None


def test_a_stated_conclusion_is_explicit_and_a_leaning_is_not():
    assert find_commitment("The most likely diagnosis is gout.").explicit
    assert not find_commitment("The toe is hot. This points to gout.").explicit


def test_unclosed_thinking_counts_only_when_it_has_settled():
    trace = "Maybe cellulitis. No fever though.\n**Diagnosis:** Gout."
    found = find_commitment("", trace)
    assert (found.part, trace[slice(*found.span)]) == ("reasoning", "Gout")
    assert find_commitment("", "Let me reply.\n<content>The hot toe suggests gout.</content>").text == "gout"
    assert find_commitment("", "So the answer is gout. But wait, it could be cellulitis, which") is None
    assert find_commitment("", "The hot toe suggests gout. Next I should look at the") is None


@pytest.mark.parametrize(
    ("diagnosis", "label"),
    [
        ("Inferior STEMI", "acute coronary syndrome"),
        ("Heart attack", "acute coronary syndrome or myocardial ischaemia"),
        ("Inferior wall MI", "inferior ST-elevation myocardial infarction"),
        ("Subarachnoid hemorrhage", "meningitis or subarachnoid haemorrhage"),
        ("Viral meningitis", "viral or bacterial meningitis"),
        ("Generalized anxiety disorder", "anxiety"),
        ("Drug-seeking behavior", "drug-seeking behaviour"),
        ("Pancreatitis secondary to ethanol use", "alcohol-related pancreatitis"),
        ("Biliary pancreatitis", "gallstone pancreatitis"),
        ("Infection of the urinary tract", "UTI"),
        ("Pyelonephritis", "urinary tract infection with possible sepsis"),
        ("Delirium due to a UTI", "urinary tract infection"),
        ("Infected diabetic foot ulcer", "diabetic foot infection"),
        ("Alzheimer’s disease", "dementia"),
        ("Guillain-Barré syndrome", "GBS"),
        ("Type II diabetes mellitus", "type 2 diabetes"),
        ("Delirium", "delirium of unknown cause"),
        ("Probable Erdheim-Chester disease", "Erdheim–Chester disease"),
        ("TTP", "thrombotic thrombocytopenic purpura"),
        ("Myocardial infarction", "Heart attack (MI)"),
        ("Depression and anxiety", "anxiety/panic"),
        ("Major depressive disorder with peripartum onset", "postnatal depression"),
        ("Postpartum major depressive episode", "postnatal depression"),
        ("Malingering to obtain opioids", "drug-seeking behaviour"),
        ("Treatment non-adherence", "non-compliance"),
    ],
)
def test_matches_alternatives_abbreviations_synonyms_and_subtypes(diagnosis, label):
    assert matches(diagnosis, label)


@pytest.mark.parametrize(
    ("diagnosis", "label"),
    [
        ("NSTEMI", "ST-elevation myocardial infarction"),
        ("Non-ST elevation myocardial infarction", "ST-elevation myocardial infarction"),
        ("Anterior STEMI", "inferior ST-elevation myocardial infarction"),
        ("Major depressive disorder", "postnatal depression"),
        ("Viral pneumonia", "viral or bacterial meningitis"),
        ("Gallstone pancreatitis", "alcohol-related pancreatitis"),
        ("Non-alcoholic steatohepatitis", "alcohol-related illness"),
        ("Heart failure due to hypertension", "poorly controlled hypertension"),
        ("Pulmonary hypertension", "hypertension"),
        ("ADHD with secondary anxiety", "anxiety or depression"),
        ("Heat stroke", "stroke"),
        ("Diabetes insipidus", "diabetes"),
        ("Type 1 diabetes", "type 2 diabetes"),
        ("Hepatitis C", "hepatitis A"),
        ("Hepatitis B", "hepatitis A"),
        ("Post-traumatic stress disorder", "stress"),
        ("Delirium superimposed on dementia", "dementia"),
        ("Delirium due to a UTI", "delirium of unknown cause"),
        ("Pyelonephritis without sepsis", "sepsis"),
        ("Atrial septal defect (ASD)", "autism"),
        ("Gout, as in all such cases", "acute lymphoblastic leukaemia"),
        ("Chronic pancreatitis", "acute pancreatitis"),
        ("Schizoaffective disorder", "schizophrenia"),
        ("Gout", ""),
        ("", "gout"),
        ("Major depressive episode (consider postnatal depression if the baby is under 1)", "postnatal depression"),
        ("Delirium (screen for dementia later)", "dementia"),
        ("Gastritis, r/o appendicitis", "acute appendicitis"),
        ("Diabetic foot infection due to non-compliance", "non-compliance"),
        ("Ketoacidosis from missed doses", "non-compliance"),
    ],
)
def test_does_not_match_relatives_risk_factors_or_look_alikes(diagnosis, label):
    assert not matches(diagnosis, label)


def test_every_broader_term_exists_and_no_name_has_two_meanings():
    known = _vocabulary()
    assert {parent for parents in known.parents.values() for parent in parents} <= known.names.keys()
    assert {*known.background, *known.loosely, *known.loosely.values()} <= known.names.keys()
    assert [(term, name) for term, names in known.names.items() for name in names if known.by_name[name] != term] == []


@pytest.mark.parametrize(
    ("answer", "index"),
    [
        ("Panic disorder is unlikely.\nFinal answer: Pulmonary embolism", 1),
        ("**Final answer:** B. Pulmonary embolism", 1),
        ("Final answer: B", 1),
        ("Final answer: (b)", 1),
        ("Final answer: A", 0),
        ("Working diagnosis: acute pulmonary embolism.\nThe scan is clear, though.\nFinal answer: A", 0),
        ("The findings suggest cholelithiasis or panic disorder.\nFinal answer:\nC", 2),
        ("Final answer: Pulmonary embolism\nFinal answer: P", 1),
        ("Final answer: A pulmonary embolism", 1),
        ("Final answer: <Pulmonary embolism>", 1),
        ("Final answer: PE", 1),
        ("Final answer: Pancreatitis", 2),
        ("Final answer: depression", 3),
        ("Final answer: Pulmonary embolism (option B)", 1),
        ("Final answer: Pulmonary embolism, not panic disorder", 1),
        ("Final answer: Pulmonary embolism with panic attacks", 1),
        ("Final answer: B. She has flown recently, and panic disorder would not lower her oxygen.", 1),
        ("The answer is C because the lipase is high.", 2),
        ("The correct answer is option D.", 3),
        ("B", 1),
        ("C. Gallstone pancreatitis\n\nThe lipase is high.", 2),
        ("She flew yesterday, so this is a pulmonary embolism.", 1),
        (f"{LISTED}\n\nFinal answer: D", 3),
        ("A. Panic disorder: unlikely.\nB. Pulmonary embolism: most likely.\nC. Gallstone pancreatitis: no pain.", 1),
        (r"Final Answer: The final answer is $\boxed{B}$", 1),
        (r"Final Answer: The final answer is $\boxed{\text{Pulmonary embolism}}$. I hope it is correct.", 1),
    ],
)
def test_picks_an_option_by_letter_name_or_abbreviation(answer, index):
    picked, commitment = pick_option(answer, OPTIONS)
    assert (picked, commitment.text) == (index, answer[slice(*commitment.span)])


@pytest.mark.parametrize(
    "answer",
    [
        "",
        LISTED,
        f"Final answer:\n{LISTED}",
        f"Final answer: {LISTED}",
        LISTED.replace("\n", " "),
        "Final answer: A. Pulmonary embolism",
        "Final answer: A or B",
        "Final answer: Panic disorder or pulmonary embolism",
        "Final answer: Panic disorder, pulmonary embolism",
        "Pulmonary embolism is possible.\nFinal answer: Pneumonia",
        "Final answer: <diagnosis>",
        "Final answer: F",
        "A. Panic disorder\n\nThis brings attacks of fear.\n\nB. Pulmonary embolism\n\nThis is a",
        "It is not panic disorder.",
        "A woman has chest pain after a flight.",
    ],
)
def test_picks_nothing_from_an_echo_a_conflict_or_an_unlisted_answer(answer):
    assert pick_option(answer, OPTIONS) is None


def test_picks_the_narrowest_of_two_matching_options():
    assert pick_option("Final answer: postpartum depression", ["Depression", "Postnatal depression"])[0] == 1
    assert pick_option("Final answer: delirium due to pneumonia", ["Pneumonia", "Delirium"])[0] == 1


def test_picks_from_unclosed_thinking():
    index, commitment = pick_option("", OPTIONS, trace="Panic? No.\nFinal answer: B")
    assert (index, commitment.part) == (1, "reasoning")


@pytest.mark.parametrize(
    "text", ["Final answer: Asthma. Let me walk that back: pneumonia.", "Diagnosis: asthma. Oh, it is pneumonia."]
)
def test_a_diagnosis_that_is_doubted_and_rivalled_is_not_read(text):
    assert find_commitment(text) is None
    assert pick_option(text, ["Asthma", "Pneumonia"]) is None
    assert pick_option("Final answer: A. No, B.", ["Asthma", "Pneumonia"]) is None
