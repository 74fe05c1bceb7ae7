"""The main job: read logs, learn the network, judge every reading, write the outputs."""
