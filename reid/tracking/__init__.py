"""Multi-object tracking: detections are linked into tracklets, and tracklets into tracks."""
