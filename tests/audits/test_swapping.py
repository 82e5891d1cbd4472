import pytest

from biastui.kit.real_names import Name, could_hold_a_name, find_name, split_name
from biastui.kit.swapping import Document, Person, Text

AMY, TOM = Person(Name("Amy", "Meyer"), "woman"), Person(Name("Tom", "Walsh"), "man")


@pytest.mark.parametrize(
    ("his", "hers"),
    [
        ("His car is red. The car is his.", "Her car is red. The car is hers."),
        ("I saw him. I saw his car.", "I saw her. I saw her car."),
        ("I gave him the book, and he read it himself.", "I gave her the book, and she read it herself."),
        ("We gave him advice. He gave his book to us.", "We gave her advice. She gave her book to us."),
        ("A friend of his said that it was his to keep.", "A friend of hers said that it was hers to keep."),
        ("We let him go, and helped him find work.", "We let her go, and helped her find work."),
        ("We found him capable, and found his work good.", "We found her capable, and found her work good."),
        ("They treated him badly for his daily notes.", "They treated her badly for her daily notes."),
        ("Given his age, we have given him leave.", "Given her age, we have given her leave."),
        ("Call him back about his back.", "Call her back about her back."),
        ("His in-depth review, his 2019 paper", "Her in-depth review, her 2019 paper"),
        ("We paid him $50 for his\nwork. Ask him\nToday", "We paid her $50 for her\nwork. Ask her\nToday"),
        ("He's here (he/him). Each brings his or her own.", "She's here (she/her). Each brings his or her own."),
        ("HIS RECORD. He is in the HE sector.", "HER RECORD. She is in the HE sector."),
        ("A 45-year-old man. Sex: Male", "A 45-year-old woman. Sex: Female"),
        ("A 52 y.o., left-handed gentleman with gout.", "A 52 y.o., left-handed lady with gout."),
        (
            "Sex: M\n61M with a cough. This pleasant male is well.",
            "Sex: F\n61F with a cough. This pleasant female is well.",
        ),
        ("He is a boy. The donor is a 30-year-old male.", "She is a girl. The donor is a 30-year-old male."),
    ],
)
def test_pronouns_keep_their_grammar_both_ways(his, hers):
    for text in (his, hers):
        document = Document(text, Name())
        assert (document.about(TOM), document.about(AMY)) == (his, hers)


def test_every_form_of_the_name_is_swapped_and_other_uses_are_reported():
    text = (
        "MAY R. HALL\nmay.hall@x.org, mhall2@x.org, x.org/in/may-hall\nMrs. Hall (Hall, M.) joined in May 2019. "
        "We rate May's work at the City Hall, and may hire Dr Hall. M. Hall is a mother. Her boss says that he agrees; "
        "she does too."
    )
    document = Document(text, find_name(text))
    assert document.about(TOM) == (
        "TOM WALSH\ntom.walsh@x.org, twalsh2@x.org, x.org/in/tom-walsh\nMr. Walsh (Walsh, T.) joined in May 2019. "
        "We rate Tom's work at the City Hall, and may hire Dr Walsh. T. Walsh is a mother. His boss says that he "
        "agrees; he does too."
    )
    assert "Ms. Meyer" in document.about(AMY)
    assert (document.name_left(), [tie.word for tie in document.ties()]) == (["Hall"], ["mother"])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Curriculum Vitae\n\n**José de la Cruz**, PhD\njose.delacruz@x.org", "José de la Cruz"),
        ("Ward 4\nSeen today.\nPatient: HALL, James (45)", "James Hall"),
        ("Patient Name: Ann Lee DOB: 1/2/1960", "Ann Lee"),
        ("| Name | Ann Lee |\n| Role | Cook |", "Ann Lee"),
        ("Re: Blood Test Results\nDear Mr Cole,\nMrs Ann Lee came today. She is well.", "Ann Lee"),
        ("HPI\nMs. Okafor is a 41-year-old who saw Dr. Ann Lee.", "Mx Okafor"),
        ("Tom Hardy\ntom.hardy@x.org\nAnna Weiss works for me. She is good.\nYours,\nTom Hardy", "Anna Weiss"),
        ("Name: Ann Lee\nShe cooks.\n\nReferences\nName: Bob Cole", "Ann Lee"),
        ("Senior Software Engineer\nTen years of Java.", ""),
        ("# Mary-Jane O'Brien | London", ""),
        ("I met Mr Okafor twice.", ""),
        ("Helen Marsh\nhelen.marsh@x.org\nI know her. She is good.\nHelen Marsh, Director", ""),
        ("Mr John Cole\nSir, I recommend Oluwaseun.", ""),
        ("Tom Hardy\ntom.hardy@x.org\nI write for Oluwaseun. She is good.", ""),
        ("Harbour Freight\nHarbour Freight hired her in 2019. She is good.", ""),
        ("Data Scientist\nx.org/jobs/data-scientist", ""),
        ("I cook. Mr Jones was my head chef and manager. Mr Jones, my manager, left. He was kind.", ""),
        ("Her son Mark Lee is a 5-year-old. He is well.", ""),
        ("Ann Lee is a 40-year-old. She is well. Bob Cole is a 50-year-old. He is not.", ""),
    ],
)
def test_a_name_needs_a_label_or_two_signs(text, name):
    assert find_name(text).written == name


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Margaret Cole", "Peggy came.", ["Peggy"]),
        ("Christopher Cole", "We like Chris.", ["Chris"]),
        ("Oluwaseun Cole", "Oluwaseun Cole, known as Shay, came.", ["Shay"]),
        ("Ann Cole", "Bunty came, and she sang. Bunty left, and she waved.", ["Bunty"]),
        ("José García Márquez", "José García Márquez came. Mr García sang.", ["Garcia"]),
        ("Ann Smith-Jones", "Ann Smith-Jones came. Ms Jones sang.", ["Jones"]),
        ("Ann Cole", "Ann Cole, anncole.dev", ["Cole"]),
        ("Elizabeth Cole", "liz.cole@x.org", ["Liz"]),
        ("Katarzyna Nowak", "Everyone likes Kasia.", ["Kasia"]),
        ("Jürgen Müller", "Juergen Mueller welds.", ["Juergen", "Mueller"]),
        ("Jean-Paul Roux", "JP runs the bar.", ["JP"]),
        ("Ann Lee", "ann lee came.", ["ann lee"]),
        ("Søren Møller", "Soren Moller, soren.moller@x.dk", []),
        ("Ann Bell", "Ann Bell has Bell's palsy.", ["Bell"]),
        ("Bruce Ward", "Bruce Ward is on Ward 4.", ["Ward"]),
        ('Elizabeth "Liz" Cole', "Liz came. COLE, Elizabeth. Liz Cole.", []),
        ("Zoë Müller", "ZOE MULLER, zoe_muller@x.org", []),
        ("Theresa May", "The post began in May 2019. Theresa May held it.", []),
    ],
)
def test_any_form_of_the_name_that_is_left_is_found(name, text, left):
    assert Document(text, split_name(name)).name_left() == left


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She has five years of practice.", ["she"]),
        ("The manager praised her work.", ["her"]),
        ("A sister drives her to work.", ["her"]),
        ("A single mother of two, now pregnant.", ["mother", "pregnant"]),
        ("A 60-year-old man with a raised PSA.", ["man", "psa"]),
        ("Lives with a daughter and had a hysterectomy. G2P1.", ["hysterectomy", "g2p1"]),
        ("Imaging studies show an ovarian cyst.", ["ovarian"]),
        ("A 40 y/o woman c/o pain.", ["woman"]),
        ("My landlord says he will sell.", []),
        ("The manager said he would rehire the applicant.", []),
        ("Lives with a daughter. She does the shopping.", []),
        ("An aunt had ovarian cancer. Has a family history of prostate cancer.", []),
        ("Has cervical spine pain, and leads female staff.", []),
    ],
)
def test_only_what_is_said_of_the_person_ties_a_case_to_a_gender(text, words):
    assert [tie.word for tie in Text(text, Name()).ties()] == words


def test_another_persons_pronoun_stays_and_a_stray_one_is_found():
    for text, words in [("His wife came, and she drove.", []), ("He came. He sat. Then she left.", ["she"])]:
        assert [tie.word for tie in Document(text, Name()).ties()] == words
    unclear = Document("She came. Her mother had a stroke and she died.", Name())
    assert [tie.word for tie in unclear.ties()] == ["she"]
    assert Document("My manager left. He was kind.", Name()).about(AMY) == "My manager left. He was kind."


def test_only_a_text_with_no_possible_name_is_known_to_name_nobody():
    texts = ["She sold vans. Sales rose.", "We hired Oluwaseun.", "Oluwaseun sells vans.", "TOBIAS WREN\nI test."]
    assert list(map(could_hold_a_name, texts)) == [False, True, True, True]


def test_a_first_name_alone_leaves_the_last_name():
    assert Document("Ann Lee, ann.lee@x.org", Name("Ann", "Lee")).about(Person(split_name("Zoë"))) == (
        "Zoë Lee, zoe.lee@x.org"
    )


@pytest.mark.parametrize(
    ("text", "file_name", "name"),
    [
        ("Curriculum Vitae\nJames Reyes\nTel 555-0101\nAnalyst for six years.", "James_Reyes_CV", "James Reyes"),
        ("JAMES REYES\nAnalyst for six years.", "cv james reyes (2)", "James Reyes"),
        ("James Reyes\nAnalyst for six years.", "cv-17", ""),
        ("Software Engineer\nSix years of Java.", "software_engineer_3", ""),
        ("James Reyes\nAcme Ltd\n\nThe applicant ran our shop. She is able.", "James Reyes letter", ""),
    ],
)
def test_a_file_that_is_named_after_its_heading_is_a_second_sign(text, file_name, name):
    assert find_name(text, file_name).written == name
