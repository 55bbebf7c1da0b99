"""What the front ends for sh, PowerShell and batch share, with each other and with the hosts."""
