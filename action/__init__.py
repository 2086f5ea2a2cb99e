"""What runs inside an Actions job."""
