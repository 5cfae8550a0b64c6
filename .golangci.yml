version: "2"
run:
  build-tags: [synctests]
linters:
  enable: [errorlint, misspell, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
