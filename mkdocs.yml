# `make docs` builds the manual into site/.
site_name: mltc-toolkit
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks:
  - docs/site_hooks.py
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: google
            docstring_options:
              warn_missing_types: false
            extensions: [griffe_sphinx]  # reads the `#:` comments
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
      - annif.md
      - python.md
      - dataframes.md
  - Label documents:
      - inputs.md
      - languages.md
      - methods.md
      - models.md
      - catalogue.md
      - A pretrained encoder: encoder.md
  - Run it for a team:
      - serve.md
      - deployment.md
      - scaling.md
  - Research:
      - features.md
      - rankers.md
      - runs.md
      - evaluation.md
      - papers.md
  - Extend:
      - plugins.md
      - plugin-kinds.md
      - architecture.md
      - contributing.md
  - Reference:
      - commands.md
      - options.md
      - Python API: api.md
      - Plugin API: api-plugin.md
      - Contract checks: api-testing.md
      - changelog.md
  - Results:
      - results/accuracy.md
      - results/speed.md
      - results/libraries.md
      - results/papers.md
      - benchmarks.md
