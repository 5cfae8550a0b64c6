version: "2"
run:
  build-tags: [synctests]
linters:
  enable: [errorlint, unconvert]
  exclusions:
    presets: [std-error-handling]
