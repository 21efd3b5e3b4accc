"""Whether a tree gives its AWS Lambda functions layers, which hold packages that a function's own list lacks."""

import re

from depgap.static.memo import per_tree
from depgap.static.model.project import Tree
from depgap.static.text import MEGABYTE, text_or_nothing

# As SAM, Serverless, Terraform, the CDK and Chalice attach them.
_LAYERS = r"""(?m)^[ \t"]*[Ll]ayers"?[ \t]*[:=]|LayerVersion|aws_lambda_layer_version"""
_INFRASTRUCTURE = r"(?i)\.(?:ya?ml|tf|template)$|stacks?\.(?:py|ts)$|(?:template|\.chalice/config)\.json$"
_MOST_READ = 200


@per_tree
def doubt_from_layers(tree: Tree) -> str:
    """Empty where no file attaches any."""
    for file in [file for file in tree.files if re.search(_INFRASTRUCTURE, file)][:_MOST_READ]:
        if re.search(_LAYERS, text_or_nothing(tree.root, file, MEGABYTE)):
            return f"{file} attaches Lambda layers, whose contents are unknown"
    return ""
