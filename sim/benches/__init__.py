"""What runs inside a simulator. It starts quickly only while it imports little."""
