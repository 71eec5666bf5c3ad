"""tao.yaml, the output tree and its cache. The only writer of files."""
