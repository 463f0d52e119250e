# Gives the machine its name and static network. Returns whether the name needs a restart to take effect.
function Set-NodeHost($Node) {
    if ($Node.addresses -or $Node.nameservers) {
        $alias = $Node.interface
        if (-not $alias) { $alias = (Get-NetAdapter -Physical | Sort-Object ifIndex | Select-Object -First 1).Name }
        foreach ($entry in $Node.addresses) {
            if (-not (Get-NetIPAddress -IPAddress $entry.address -PrefixOrigin Manual -ErrorAction SilentlyContinue)) {
                Remove-NetIPAddress -IPAddress $entry.address -Confirm:$false -ErrorAction SilentlyContinue
                $null = New-NetIPAddress -InterfaceAlias $alias -IPAddress $entry.address -PrefixLength $entry.prefixLength
            }
        }
        if ($Node.gateway) {
            $default = if ($Node.gateway.Contains(':')) { '::/0' } else { '0.0.0.0/0' }
            Remove-NetRoute -InterfaceAlias $alias -DestinationPrefix $default -Confirm:$false -ErrorAction SilentlyContinue
            $null = New-NetRoute -InterfaceAlias $alias -DestinationPrefix $default -NextHop $Node.gateway
        }
        if ($Node.nameservers) { $null = Set-DnsClientServerAddress -InterfaceAlias $alias -ServerAddresses $Node.nameservers }
    }
    if ($env:COMPUTERNAME -eq $Node.name) { return $false }
    $null = Rename-Computer -NewName $Node.name -Force
    $true
}
