"""The heads that find a sitter's parts, fitted on the test pictures of xuebinqin/U-2-Net."""
