from .documents.frames import is_data_frame as is_data_frame
from .reading import READING as READING
from .reading import Location as Location
from .reading import holds_concepts as holds_concepts
from .reading import read_documents as read_documents
from .reading import read_gold as read_gold
from .reading import read_thesaurus as read_thesaurus
