"""Boxes, the camera's homography and its moves, and positions on the floor."""
