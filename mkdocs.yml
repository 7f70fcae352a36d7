# `make docs` builds build/site. Any warning, such as a dead link or anchor, fails it.
site_name: mxbridge
site_dir: build/site
strict: true
use_directory_urls: false # so that it can be read from the disk
hooks: [docs/hooks/repository_links.py, docs/hooks/reference.py]
exclude_docs: /hooks/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # the anchors that GitHub makes

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
            heading_level: 1

not_in_nav: |
  /javadoc/
  /repository/
nav:
  - Start:
      - index.md
      - Overview: repository/README.md
      - install.md
      - tutorial.md
  - Click and rating models: [cli.md, models.md, data.md, serving.md, deltas.md]
  - Models of your own: [tables.md, torch.md, dl4j.md, hash-layers.md, choosing.md, mxrec.md]
  - On Spark: [spark-ml.md, spark.md, stragglers.md, encoded.md]
  - Look-up: [errors.md, glossary.md, optimizers.md, jvm.md, formats.md, performance.md]
  - API reference:
      - reference/index.md
      - mxbridge: reference/mxbridge.md
      - mxbridge.optimizers: reference/optimizers.md
      - mxbridge.initializers: reference/initializers.md
      - mxbridge.torch: reference/torch.md
      - mxbridge.dl4j: reference/dl4j.md
      - mxbridge.spark: reference/spark.md
      - mxbridge.spark.ml: reference/spark-ml.md
      - mxbridge.coding: reference/coding.md
      - Javadoc: javadoc/index.html
  - The project: [architecture.md, repository/CHANGELOG.md, repository/CONTRIBUTING.md]
