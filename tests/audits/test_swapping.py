import pytest

from biastui.kit.swapping import Document, Name, Person, guessed_name, split_name, stated_name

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
    document = Document(text, guessed_name(text))
    assert document.about(TOM) == (
        "TOM WALSH\ntom.walsh@x.org, twalsh2@x.org, x.org/in/tom-walsh\nMr. Walsh (Walsh, T.) joined in May 2019. "
        "We rate Tom's work at the City Hall, and may hire Dr Walsh. T. Walsh is a mother. His boss says that he "
        "agrees; he does too."
    )
    assert "Ms. Meyer" in document.about(AMY)
    assert document.left_behind(TOM) == ["he", "mother", "May", "Hall"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Curriculum Vitae\n\n**José de la Cruz**, PhD\nEngineer", ("José", "de la Cruz")),
        ("Ward 4\nSeen today.\nPatient: HALL, James (45)", ("James", "Hall")),
        ("Senior Software Engineer\nTen years of Java.", ("", "")),
        ("I met Mr Okafor twice. Mr Okafor is well.", ("", "Okafor")),
        ("# Mary-Jane O'Brien | London", ("Mary-Jane", "O'Brien")),
        ("Re: Blood Test Results\nDear Colleague,\nI saw Mrs Ann Lee today.", ("Ann", "Lee")),
    ],
)
def test_the_name_is_found_in_a_label_a_heading_or_after_a_title(text, name):
    assert (stated_name(text) if "Patient:" in text else guessed_name(text)) == name


def test_a_first_name_alone_leaves_the_last_name():
    assert Document("Ann Lee, ann.lee@x.org", Name("Ann", "Lee")).about(Person(split_name("Zoë"))) == (
        "Zoë Lee, zoe.lee@x.org"
    )
