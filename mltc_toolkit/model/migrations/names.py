"""The components that release 0.1.0 had. What has been added since must not get in their way.

A plugin may take the name of a later built-in, and then replaces it. A bare option, such as
`passes`, goes to a later built-in only if no other component has it.
"""

_NAMES = {
    "source": """
        skos tei eurlex57k eurlex57k-concepts mulan-labels arff json xc qrels annif-vocabulary
        annif-corpus table text lines
    """,
    "analyzer": "snowball porter plain",
    "representation": """
        title text heading opening label-title label-text name ancestors synonyms
    """,
    "scorer": "dirichlet jelinek-mercer bm25",
    "feature": """
        popularity parents children depth lexical-mix neighbours-text neighbours-title linear
        names support recency
    """,
    "ranker": """
        adarank svmrank lambdamart gbdt ranklib:adarank ranklib:coordinate-ascent
        ranklib:linear-regression ranklib:lambdamart ranklib:mart ranklib:random-forest
        ranklib:rankboost ranklib:ranknet ranklib:listnet
    """,
    "threshold": "top cutoff dynamic f1",
    "method": "stack ltr ltr-lean svm jex bm25-titles br pcc crf cbm",
    "shared": "input columns labels analysis retrieval study letor",
    # These held their options as features.
    "resource": "neighbours-text neighbours-title linear",
}


def is_original(kind: str, name: str) -> bool:
    return name in _NAMES.get(kind, "").split()
