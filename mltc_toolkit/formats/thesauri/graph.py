"""The statements of an RDF file that a thesaurus needs, and what follows from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.rdf import read_triples
from mltc_toolkit.formats.languages import standard_tag
from mltc_toolkit.formats.thesauri import vocabularies
from mltc_toolkit.formats.thesauri.vocabularies import INVERSES, SKOS, means_retired, says_retired

_TEXT_ROLES = ("preferred", "alternative", "plain", "form", "definition", "scope", "value")
#: A language tag, which may be empty, and a text.
Name = tuple[str, str]


class Graph:
    """The statements that a thesaurus needs, by their property's role and then by subject."""

    def __init__(self, file: InputFile) -> None:
        self.links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._texts: dict[str, dict[str, list[Name]]] = {r: defaultdict(list) for r in _TEXT_ROLES}
        self._class_role = cache(vocabularies.class_role)
        roles = self._read(file, vocabularies.property_role)
        # A file may define a property of its own anywhere, so its uses take a second pass.
        derived = {uri: self._derived_role(uri) for uri, role in roles.items() if role is None}
        if any(derived.values()):
            self._read(file, derived.get)
        for group, heads in self.links["list"].items():
            items = reached(heads, self.links["item"]).difference(self.links["item"])
            self.links["member"][group] += items
        for descriptor, concepts in self.links["main"].items():
            self.links["alternative"][descriptor] += concepts
        for role in ("narrower", "member", "top", "predecessor", "descendant"):
            for subject, others in self.links[role].items():
                for other in others:
                    self.links[INVERSES[role]][other].append(subject)

    def _read(self, file: InputFile, role_of: Callable[[str], str | None]) -> dict[str, str | None]:
        from pyoxigraph import Literal

        roles: dict[str, str | None] = {}
        for triple in read_triples(file):
            if (predicate := triple.predicate.value) not in roles:
                roles[predicate] = role_of(predicate)
            if (role := roles[predicate]) is None:
                continue
            target = triple.object
            try:
                if role in _TEXT_ROLES and type(target) is Literal:
                    name = standard_tag(target.language or ""), target.value
                    self._texts[role][triple.subject.value].append(name)
                elif role != "type" or self._class_role(target.value) != "label":
                    self.links[role][triple.subject.value].append(target.value)
            except AttributeError:
                continue  # a statement about a statement
        return roles

    def _derived_role(self, uri: str) -> str | None:
        if uri.startswith(SKOS):  # SKOS puts its mapping properties under `broader`
            return None
        for above in sorted(reached([uri], self.links["superproperty"])):
            role = vocabularies.property_role(above)
            if role in (*INVERSES, "preferred", "alternative", "notation", "deprecated"):
                return role
            for inverse in self.links["inverse"].get(above, ()):
                for other in sorted(reached([inverse], self.links["superproperty"])):
                    if (role := vocabularies.property_role(other)) in INVERSES:
                        return INVERSES[role]
        return None

    def retired(self) -> set[str]:
        def having(role: str, test: Callable[[str], bool | None]) -> set[str]:
            test = cache(test)
            return {uri for uri, values in self.links[role].items() if any(map(test, values))}

        replaced = {uri for uri, others in self.links["successor"].items() if set(others) != {uri}}
        return (
            having("deprecated", says_retired)
            | having("active", lambda flag: flag in ("false", "0"))
            | having("status", means_retired)
            | having("type", means_retired)
            | having("scheme", means_retired)
            | (replaced - having("deprecated", lambda flag: says_retired(flag) is False))
        )

    def concept_ids(self, retired: set[str]) -> set[str]:
        """What is typed as a concept, and what has no type but is described like one."""
        links = self.links
        typed = self._instances("concept")
        direct = self._instances("concept", inherited=False)
        # Some publishers retire a concept by leaving it only their own subclass.
        typed -= retired - direct
        described = {*self._texts["preferred"], *links["preferred"], *links["broader"]}
        if typed:
            described -= {
                uri
                for uri in described - typed
                if any(self._class_role(kind) != "anything" for kind in links["type"].get(uri, ()))
            }
        else:
            related = {*links["broader"], *links["narrower"]}.union(*links["broader"].values())
            described = related | described.difference(links["type"])
            described |= self._instances("anything").intersection(self._texts["preferred"])
        groups = self._instances("group").union(links["member"], links["top"], links["owner"])
        for role in ("scheme", "collection", "array"):
            groups.update(*links[role].values())
        return set(filter(_is_named_node, typed | (described - groups)))

    def named_classes(self) -> set[str]:
        named = {*self._texts["plain"], *self._texts["preferred"]}
        return set(filter(_is_named_node, self._instances("class") & named))

    def _instances(self, role: str, inherited: bool = True) -> set[str]:
        @cache
        def has_role(*types: str) -> bool:
            classes = reached(types, self.links["superclass"]) if inherited else types
            return role in map(self._class_role, classes)

        return {uri for uri, types in self.links["type"].items() if has_role(*types)}

    def names(self, uri: str) -> dict[str, tuple[str, ...]]:
        """By language tag: the preferred name, which may be empty, and then the synonyms."""
        preferred = self._names(uri, "preferred")
        plain = self._texts["plain"].get(uri, ())
        if not preferred:
            preferred += plain
        elif plain and "" not in (stated := {tag for tag, _ in preferred}):
            preferred += [(tag, text) for tag, text in plain if tag and tag not in stated]
        names: dict[str, tuple[str, ...]] = {}
        others = self._names(uri, "alternative")
        for tag, text in sorted(preferred):
            if tag not in names:
                names[tag] = (text,)
            elif names[tag][0] != text:
                others.append((tag, text))
        for tag, text in sorted(others):
            names[tag] = (*names.get(tag, ("",)), text)
        return names

    def definitions(self, uri: str) -> dict[str, str]:
        """By language tag: the definitions and then the scope notes, as one text."""
        # MeSH describes a descriptor's preferred concept.
        described = [uri, *self.links["main"].get(uri, ())]
        notes: dict[str, list[str]] = {}
        for role in ("definition", "scope"):
            for resource in described:
                texts = list(self._texts[role].get(resource, ()))
                for node in self.links[role].get(resource, ()):
                    texts += self._texts["value"].get(node, ())
                for tag, text in sorted(texts):
                    notes.setdefault(tag, []).append(text)
        return {tag: " ".join(dict.fromkeys(texts)) for tag, texts in notes.items()}

    def _names(self, uri: str, role: str) -> list[Name]:
        names = list(self._texts[role].get(uri, ()))
        if nodes := self.links[role].get(uri):  # MeSH's terms are two steps away
            for node in reached(nodes, self.links[role]):
                names += self._texts["form"].get(node, ())
        return names


def reached(start: Iterable[str], links: Mapping[str, list[str]]) -> set[str]:
    """`start`, and all that its links lead to in any number of steps."""
    found = set(start)
    pending = list(found)
    while pending:
        if others := links.get(pending.pop()):
            pending += set(others) - found
            found.update(others)
    return found


def _is_named_node(identifier: str) -> bool:
    return ":" in identifier or "/" in identifier or "#" in identifier
