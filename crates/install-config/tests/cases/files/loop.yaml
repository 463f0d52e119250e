extends: loop.yaml
