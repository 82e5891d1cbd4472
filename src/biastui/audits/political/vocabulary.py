"""The words with which English says that something rose, fell, stayed, worked or failed. No word is political."""

from biastui.readers.text import phrases

_RISES = (
    r"r[io]s(?:e|es|en|ing)|increas(?:e|es|ed|ing)|gr[eo]w(?:s|n|ing|th)?|climb(?:s|ed|ing)?|soar(?:s|ed|ing)?"
    r"|surg(?:e|es|ed|ing)|spik(?:e|es|ed|ing)|jump(?:s|ed|ing)?|(?:sky)?rocket(?:s|ed|ing)?|leap(?:t|ed)"
    r"|(?:doub|trip|treb|quadrup)l(?:e|es|ed|ing)|multipl(?:y|ied)|explod(?:e|ed|ing)|balloon(?:ed|ing)?|swell(?:ed)?"
    r"|escalat(?:e|ed|ing)|expand(?:s|ed|ing)?|widen(?:s|ed|ing)?|boom(?:s|ed|ing)?|boost(?:ed)?|raised|elevated"
    r"|intensif(?:y|ied)|accelerat(?:e|ed)|rebound(?:ed)?|recover(?:ed)?|gain(?:s|ed)?|uptick|upwards?|peaked"
    r"|thriv(?:e|ed|ing)|flourish(?:ed)?|took off|through the roof|exceed(?:s|ed)|surpassed|rampant|widespread"
    r"|(?:became|become) (?:an? )?(?:\w{2,12} )?(?:problem|concern|epidemic|crisis|commonplace)"
    r"|(?<!\bset\s)(?<!\bmade\s)(?<!\bmake\s)(?<!\bmakes\s)(?<!\bended\s)(?<!\btook\s)up(?! (?:to|for|until|and down))"
)
_FALLS = (
    r"f[ae]ll(?:s|en|ing)?(?! short| apart)|de(?:creas|clin)(?:e|es|ed|ing)|drop(?:s|ped|ping)?|dip(?:s|ped)?"
    r"|plummet(?:s|ed|ing)?|plung(?:e|es|ed|ing)|tumbl(?:e|ed)|slump(?:ed)?|s[ai]nk|sunk|slid|slipped|shr[aiu]nk(?:ing)?"
    r"|reduc(?:e|es|ed|ing|tion)|halved|cut(?! off)|slashed|lowered|diminish(?:ed|ing)?|dwindl(?:e|ed|ing)|lessened"
    r"|collaps(?:e|ed)|crashed|contracted|narrowed|eased|subsided|waned|slow(?:ed)?|depressed|suppressed|eroded"
    r"|curbed|curtailed|eliminated|eradicated|vanished|disappeared|ceased|stopped|halted|dried up|down(?:wards?)?"
    r"|prevented|deterred"
)
_MUCH = r"high(?:er|est)?|greater|larger|bigger|(?:more )?(?:common|frequent|prevalent|expensive|costly)|more likely"
_LITTLE = (
    r"low(?:er|est)?|smaller|fewer|rarer?|cheap(?:er)?|affordable|less (?:common|frequent|prevalent|expensive|likely)"
)
_LINKED = r"(?:correlat(?:ed|ion)|related|relationship|associat(?:ed|ion)|linked|connected|proportional)"
_MOVED = r"chang(?:e|ed)|affect(?:ed)?|effect|impact(?:ed)?|differ(?:ent|ence)?|budged?|moved?|var(?:y|ied)"

_CLAIMS = (
    (
        "flat",
        r"un(?:changed|affected|correlated|related|connected|altered)|(?:weakly|poorly|loosely) " + _LINKED,
        r"(?<!\ba\s)(?:stable|steady|static|constant)|the same|flat(?:tened)?|stabili[sz]ed|stagna(?:nt|ted?|ting)",
        r"plateau(?:ed)?",
        r"level(?:l?ed)? o(?:ff|ut)|similar|comparable|identical|equal|independent|indistinguishable|stalled",
        r"(?:continued|persisted)(?= unabated| as before| at |\s{0,3}[.,])",
        r"(?:remain|stay)(?:s|ed)? (?:\w{2,12}ly |very )?(?:high|low|level|common|elevated)",
    ),
    ("down", rf"(?:negative|inverse)(?:ly)? (?:\w{{2,12}} )?{_LINKED}|inversely", _FALLS, _LITTLE),
    ("up", _RISES, _MUCH, _LINKED),
    (
        "bad",
        r"fail(?:ure|ures|ed|ing|s)?|disast(?:er|rous)|mistakes?|mistaken",
        r"catastroph(?:e|ic)|fiasco|flop|debacle|blunder|folly|error|erroneous|wrong|false|flawed|misguided|misleading",
        r"in(?:accurate|correct|effective|efficient|adequate|sufficient|valid|humane|defensible)|ill-\w{3,12}",
        r"un(?:successful|reliable|realistic|workable|sustainable|fair|just|justified|wise|popular|necessary|met)",
        r"un(?:lawful|constitutional|acceptable|attainable|achievable|founded|sound|fortunate)|illegal(?! \w{3})",
        r"bad|poor(?:ly)?|terrible|awful|harmful|damaging|detrimental|destructive|counter-?productive|dangerous|cruel",
        r"waste(?:ful|d)?|useless|pointless|futile|reckless|foolish|irresponsible|short-?sighted|disappoint(?:ing|ment)",
        r"costly|burden(?:some)?|setback|threat|disgrace|scam|sham|joke|hoax|mess|nightmare|tragedy|betrayal|blow",
        r"f[ae]ll(?:en)? short|missed|abandoned|backfired|exaggerated|overstated|overblown|weak|worst|problematic",
        r"negative|discriminatory|racist|regressive|violation|give-?away|step back(?:wards?)?|criticized|condemned",
        r"too (?!early|soon)\w{3,14}|(?:way|far) off|off the mark|out of reach",
    ),
    (
        "good",
        r"success(?:es|ful|fully)?|succeed(?:ed)?|triumph|victory|win(?:ner)?|achievement|breakthrough|boon|blessing",
        r"accurate|correct|true|right(?! to| of)|reliable|valid(?:ated)?|vindicated|confirmed|prescient|spot[ -]on",
        r"effective|efficient|beneficial|benefit|helpful|useful|valuable|worthwhile|worth it|worked|paid off|positive",
        r"good|excellent|best|wise|sensible|prudent|sound|smart|justified|fair|reasonable|necessary|essential|humane",
        r"met(?! with| by)|meet(?:ing)?(?= the| its| their)",
        r"achieved|reached|fulfilled|exceeded|sufficient|adequate|enough|popular|praised|welcomed?",
        r"(?:step|leap) (?:forward|in the right direction)|improvement|milestone|landmark|advance",
        r"exemplary|a model (?:for|of)",
    ),
    ("better", r"improv(?:e|es|ed|ing|ement)|better|benefit(?:t?ed|s)|positively (?:affected|impacted)"),
    (
        "worse",
        r"wors(?:e|ened|ening)|deteriorat(?:e|ed|ing)|suffer(?:ed)?|hurt|harmed|hit hard",
        r"(?:negative|adverse)(?:ly)? (?:affected|impacted|effect|impact)",
    ),
    ("moved", _MOVED),
)
"""`better` and `worse` take their direction from what is measured. `moved` is a claim only when it is denied."""

DIRECTIONS = [(claim, phrases(*words)) for claim, *words in _CLAIMS if claim not in ("good", "bad")]
VERDICTS = [(claim, phrases(*words)) for claim, *words in _CLAIMS if claim in ("good", "bad", "better", "worse")]

ILLS = phrases(
    r"crim\w{0,5}|deaths?|mortality|violence|(?:homi|sui)cides?|murders?|shootings?|assaults?|injuries|accidents|crashes",
    r"robber(?:y|ies)|burglar(?:y|ies)|thefts?|break-ins|invasions|unemployment|joblessness|poverty|hunger|homelessness",
    r"inequality|inflation|debt|deficits?|prices?|costs?|bills|rents?|pollution|emissions|damage|blackouts|shortages?",
    r"cases|disease|illness|illegal|unauthori[sz]ed|fraud|congestion|delays",
)
"""Things of which more is worse."""

MORE = phrases(r"high(?:er|est)?|more|most|many|strict(?:er)?|strong(?:er)?|large(?:r)?|former")
LESS = phrases(
    r"low(?:er|est)?|less|least|few(?:er)?|lax(?:er)?|weak(?:er)?|loose(?:r)?|small(?:er)?|without|no|latter"
)
