"""The parts of scripts/gpu-check. Clusters still have Python 3.9, so each module postpones its annotations."""
